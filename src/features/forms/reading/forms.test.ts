import { expect, test } from "vitest";
import type { Form } from "../model.js";
import { submissionOf } from "../planning/submission.js";
import { formsOf } from "./forms.js";
import { readMarkup } from "./markup.js";

const first = (html: string, charset = "utf-8") => formsOf(readMarkup(html, "http://h/d/p?old=1", charset))[0]!;

test.each([
  ['<base href="/b/"><form action="s?x=1#f"><input name="q" value="a b&amp;ü~*">', "/b/s?q=a+b%26%C3%BC%7E*"],
  ['<base href="/b/"><form><input name=q>', "/d/p?q="],
  ["<input form=f name=a value=1><form id=f action=/s><input name=b form=other></form><input name=c>", "/s?a=1"],
  ["<form action=/s method=post><button name=b value=1 formmethod=get formaction=/t>Go</button>", "/t?b=1"],
  ["<form action=/s><input type=image name=i><input type=submit name=j><input type=reset name=k>", "/s?i.x=0&i.y=0"],
  ["<form action=/s><input name=a disabled><fieldset disabled><legend><input name=b></legend><input name=c>", "/s?b="],
  ["<form action=/s><select name=a><option disabled>x<option> b  c <option>d</select>", "/s?a=b+c"],
  ["<form action=/s><select name=a><option value=0>All makes<option selected>d</select>", "/s?a=0"],
  ["<form action=/s><input type=radio name=r value=1><input type=radio name=r value=2 checked>", "/s?r=2"],
  ["<form action=/s><input type=checkbox name=a><input type=checkbox name=b checked>", "/s?b=on"],
  ["<form action=/s accept-charset=latin1><input name=q value='é→'>", "/s?q=%E9%26%238594%3B"],
  ["<form action=/s accept-charset=shift_jis><input name=q value=表>", "/s?q=%95%5C"],
  ["<form action=/s><input type=hidden name=_charset_><template><input name=t></template>", "/s?_charset_=UTF-8"],
])("submits %s", (html, target) => {
  const { subject, objection } = first(html);
  expect(objection).toBeUndefined();
  expect(submissionOf(subject as Form, new Map())).toBe(`http://h${target}`);
});

test.each([
  ["<form method=POST><input name=q>", "post"],
  ["<form method=dialog><input name=q>", "dialog"],
  ["<form><input name=q><button formmethod=post>Go</button>", "post"],
  ["<form id=f><input name=q></form><input form=f type=password>", "password"],
  ["<form><input type=file name=f>", "file"],
  ["<form action=/cart/add><input name=id>", "address"],
  ["<form action=/deleteUser.php><input name=id>", "address"],
  ["<form><input name=q><button>Search</button><button>Delete selected</button>", "button"],
  ["<form><input name=id><input type=submit value=Save>", "button"],
  ["<form><input type=hidden name=do value=approve><input name=id>", "fields"],
  ["<form><select name=op><option>view<option>remove</select>", "fields"],
  ["<form><input name=user_email>", "fields"],
])("leaves %s alone", (html, sign) => {
  expect(first(html).objection).toContain(sign);
});

test("words of action in a filter do not make it one", () => {
  const html = `<form action=/shop><input type=hidden name=post_type value=product>
    <select name=order><option>update<option>Shopping cart</select><button>Update results</button><button>Clear</button>`;
  expect(first(html).objection).toBeUndefined();
});
