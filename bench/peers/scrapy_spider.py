"""Scrapy, tuned for speed:  python3 scrapy_spider.py SEED OUT CONCURRENCY"""

import sys
from itertools import count
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from scrapy import Request, Spider
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse

SEED, OUT, CONCURRENCY = sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])
SCOPE = urljoin(SEED, "/")
ASSETS = (".css", ".js", ".svg", ".png", ".gif", ".jpg")

SETTINGS = {
    "CONCURRENT_REQUESTS": CONCURRENCY,
    "CONCURRENT_REQUESTS_PER_DOMAIN": CONCURRENCY,
    "DOWNLOAD_DELAY": 0,
    "LOG_LEVEL": "ERROR",
    "REFERER_ENABLED": False,
    "RETRY_ENABLED": False,
    "ROBOTSTXT_OBEY": False,
    # Each of these could open a socket to somewhere else. Cookies may download the public suffix list.
    "COOKIES_ENABLED": False,
    "HTTPPROXY_ENABLED": False,
    "METAREFRESH_ENABLED": False,
    "REDIRECT_ENABLED": False,
    "TELNETCONSOLE_ENABLED": False,
}


class SiteSpider(Spider):
    name = "site"
    allowed_domains = [urlsplit(SEED).hostname]
    start_urls = [SEED]
    seen = {SEED}
    numbers = count()

    def parse(self, response):
        (OUT / f"{next(self.numbers)}.html").write_bytes(response.body)
        if not isinstance(response, HtmlResponse):
            return
        # lxml and a set are much cheaper than LinkExtractor and a fingerprint for every link.
        hrefs = response.selector.root.xpath("//a/@href", smart_strings=False)
        for target in {href.partition("#")[0] for href in hrefs}:
            url = urljoin(response.url, target)
            if url.startswith(SCOPE) and url not in self.seen and not url.endswith(ASSETS):
                self.seen.add(url)
                yield Request(url)


process = CrawlerProcess(SETTINGS)
process.crawl(SiteSpider)
process.start()
