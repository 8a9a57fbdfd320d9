import { expect, test } from "vitest";
import { validate } from "../../src/products/check/html/validate.js";

const START = "<!doctype html><title>t</title>";
const rulesOf = async (markup: string) =>
  (await validate(Buffer.from(markup))).map(({ rule, line }) => `${rule}:${line}`);

test.each([
  `${START}<p>a<p>b<ul><li>a<li><p>b<li>c</ul><dl><dt>a<dd><p>b<dt>c<dd>d</dl><div><p>a</div>`,
  `${START}</head><p>x</body></html>`,
  "<!DOCTYPE html><html><meta charset=UTF-8><title>a < b</title><body><p style='color:red'>x<br/>",
  `${START}<table><caption><p>c<col><thead><tr><th><p>a<tbody><tr><td><p>b<td>c<tr><td><p>d<tfoot><tr><td>e</table>`,
  `${START}<table><col></colgroup><tr><td><table><tbody><tr><td>a</tbody></table></tbody><tfoot><tr><td>b</table>`,
  `${START}<select><optgroup label=a><option>a<optgroup label=b><option>c<hr><option>d</select><ruby>a<rt>b</ruby>`,
  `${START}<P>A<BR><SCRIPT>if (a<b) x = '</p>'</SCRIPT><A HREF=/x/?a=b&copy=3>AT&T > x</A><textarea><b></textarea>`,
  `${START}<!--[if IE]></div><![endif]--><svg viewBox='0 0 1 1'><title>a</title><path d=''/></svg><my-tag a><p></my-tag>`,
  `${START}<iframe src=a></iframe><img srcset='a 1x' alt=''><a href='' rel='' download=''>x</a><input><button>b</button>`,
  `${START}<div id=1:a contenteditable=plaintext-only spellcheck hidden=''></div><video preload='' crossorigin></video>`,
  '<?xml version="1.0"?><!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.0 Strict//EN" "x"><html><head><title>a</title><script src="a"/></head><body><a id="x"/><br></br><tt>a</tt></body></html>',
  '<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.01 Transitional//EN"><TITLE>a</TITLE><BODY BGCOLOR=white><P>a<CENTER>b</CENTER><BASEFONT size=2></BODY>',
  '<!DOCTYPE HTML PUBLIC "-//W3C//DTD HTML 4.01 Frameset//EN"><html><title>a</title><frameset><frame src=a><noframes>x</noframes></frameset></html>',
])("valid markup passes: %s", async (markup) => {
  expect(await rulesOf(markup)).toEqual([]);
});

test.each([
  ["<p>x", ["missing-doctype:1", "missing-title:1"]],
  [`${START}<!--\n--><script>\n</script>\n</span>`, ["close-order:4"]],
  [
    `${START}<ul><div></div></ul>\n<img alt=a alt=b>`,
    ["element-permitted-content:1", "element-required-attributes:2", "no-dup-attr:2"],
  ],
  [`${START}<p a="x>`, ["parser-error:1"]],
  [
    `<!-- [html-validate-disable no-dup-id] -->${START}<p id=a><!-- html-validate-disable-next no-dup-id --><p id=a>`,
    ["no-dup-id:1"],
  ],
])("invalid markup does not, whatever its comments say: %s", async (markup, expected) => {
  expect(await rulesOf(markup)).toEqual(expected);
});
