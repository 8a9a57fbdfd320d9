<?xml version="1.0" encoding="UTF-8"?>
<urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
  <url><loc>http://site.example/</loc></url>
  <url><loc>http://site.example/tides.html</loc></url>
  <url><loc>http://site.example/creatures/</loc></url>
  <url><loc>http://site.example/night.html</loc></url>
</urlset>
