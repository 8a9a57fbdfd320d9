import type { VNode } from "preact";
import { token } from "../api.js";
import { Notice } from "../parts/feedback.js";
import { takeFocus } from "../parts/focus.js";
import { Brand } from "../parts/shell.js";

export function SignIn({ wasRefused, onToken }: { wasRefused: boolean; onToken(): void }): VNode {
  const submit = (event: Event): void => {
    event.preventDefault();
    token.set(String(new FormData(event.target as HTMLFormElement).get("token")).trim());
    onToken();
  };
  return (
    <main class="sign-in">
      <form class="card padded" onSubmit={submit}>
        <Brand />
        <h1>This server needs its token</h1>
        <p class="muted">
          It was started with <code>--token</code> or <code>DRAGLINE_TOKEN</code>. This browser keeps the token until
          you sign out.
        </p>
        <label class="field">
          Token
          <input
            ref={takeFocus}
            name="token"
            type="password"
            autocomplete="current-password"
            pattern="\s*[!-~]+\s*"
            required
          />
        </label>
        {wasRefused && <Notice tone="bad">That is not this server's token.</Notice>}
        <button type="submit" class="primary">
          Sign in
        </button>
      </form>
    </main>
  );
}
