import { expect, test } from "vitest";
import { LoginPage } from "./login-page.js";

const login = {
  url: "",
  name: "änn",
  password: "p&w 1",
  passwordFor: new Set<string>(),
  sessionFor: new Set<string>(),
};
const read = (html: string, path = "/enter") => new LoginPage(html, `https://a.test${path}`);
const form = (fields: string, more = "") => `<form method=post ${more}>${fields}</form>`;
const FIELDS = "<input name=u><input type=password name=p>";
const SENT = "u=%C3%A4nn&p=p%26w%201";
const ARTICLE = `<p>${"A long story about herons. ".repeat(40)}</p>`;

test.each([
  [
    "hidden fields, defaults and the button",
    form(
      `<input type=hidden name=t value="a+b">${FIELDS}<input type=checkbox name=off><input type=checkbox name=on checked><select name=realm><option>a<option selected>b</select><input name=no disabled><button name=go value=1>Go</button>`,
    ),
    `t=a%2Bb&${SENT}&on=on&realm=b&go=1`,
  ],
  [
    "the form that signs in, after one that signs up",
    form("<input name=x><input type=password name=y><button>Create account</button>") + form(FIELDS),
    SENT,
  ],
  [
    "the button that signs in",
    form(`${FIELDS}<button name=forgot>Lost it?</button><button name=in>Log in</button>`),
    `${SENT}&in=`,
  ],
  [
    "nothing in a trap for robots",
    form(`<input name=u><p style="display:none"><input name=email></p><input type=password name=p>`),
    "u=%C3%A4nn&email=&p=p%26w%201",
  ],
  [
    "the name in its own field, and not in the company's or in a trap that a style sheet hides",
    form("<input name=user><input name=company_name><input name=email tabindex=-1><input type=password name=p>"),
    "user=%C3%A4nn&company_name=&email=&p=p%26w%201",
  ],
  [
    "what the site has filled in",
    form("<input name=u><input name=domain_name value=CORP><input type=password name=p>"),
    "u=%C3%A4nn&domain_name=CORP&p=p%26w%201",
  ],
  [
    "no button for another way to sign in",
    form(`${FIELDS}<button name=key>Sign in with a passkey</button><button name=go>Continue</button>`),
    `${SENT}&go=`,
  ],
  ["fields in a dialog that is closed", form(`<div hidden>${FIELDS}</div>`), SENT],
  ["fields outside their form", `${form("", "id=f")}<input name=u form=f><input type=password name=p form=f>`, SENT],
  ["the form's own charset", form(FIELDS, "accept-charset=iso-8859-1"), "u=%E4nn&p=p%26w%201"],
  ["a password alone", form("<input type=password name=p>"), "p=p%26w%201"],
])("sends %s", async (_, html, body) => {
  expect(String((await read(html).submission(login, "utf-8")).body)).toBe(body);
});

test("sends a multipart form to the address that its base and its button give", async () => {
  const html = `<base href="/app/">${form(`${FIELDS}<button formaction="in?x=1#y">`, "enctype=multipart/form-data")}`;
  const { url, headers, body } = await read(html).submission(login, "utf-8");
  const sent = await new Response(body, { headers: Object.fromEntries(headers!) }).formData();
  expect([url, Object.fromEntries(sent)]).toEqual(["https://a.test/app/in?x=1", { u: "änn", p: "p&w 1" }]);
});

test.each([
  [true, "a bare form", form(FIELDS)],
  [true, "a long page that calls itself one", `<title>Anmelden</title>${ARTICLE}${form(FIELDS)}`],
  [false, "an article with a login box", ARTICLE + form(FIELDS)],
  [false, "a form for a new password", form(`${FIELDS}<input type=password name=again>`)],
  [false, "a form that signs up", form(`${FIELDS}<button>Register</button>`)],
  [false, "a post behind a password", form("<input type=password name=p>")],
])("%s: %s is a login page", (isLogin, _, html) => {
  expect(read(html).isLogin()).toBe(isLogin);
});

test("tells the forms that need their scripts", () => {
  expect(
    [`<form>${FIELDS}</form>`, form("<input type=password>"), FIELDS].map((html) => read(html).isPostable),
  ).toEqual([false, false, false]);
  const forms = [form(FIELDS), form(FIELDS, "onsubmit=hash()"), form(`<input type=hidden name=csrf>${FIELDS}`)];
  expect(forms.map((html) => read(html).isScripted)).toEqual([false, true, true]);
});

test("knows a page that asks for the name first when it stands in another's place", () => {
  const asking = `<h1>Welcome</h1>${form("<label>Your address <input name=email></label><button>Next</button>")}`;
  const { look } = read(asking);
  const letter = `<h1>Herons</h1>${form("<input name=email><button>Send me news</button>")}`;
  expect([`<p>Time is up.</p>${asking}`, letter].map((html) => read(html).isLogin(look))).toEqual([true, false]);
});
