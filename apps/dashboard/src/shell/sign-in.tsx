import { useState } from 'react';
import { signIn, tokenIn } from '../api/session';
import { Button } from '../ui/button';
import { Field } from '../ui/fields';
import { Brand } from './sidebar';

export function SignIn({ problem }: { problem?: string }) {
  const [pasted, setPasted] = useState('');
  return (
    <main className="sign-in">
      <title>Sign in · Drover</title>
      <Brand />
      <form
        className="card stack"
        onSubmit={(event) => {
          event.preventDefault();
          void signIn(tokenIn(pasted));
        }}
      >
        <div className="stack tight">
          <h1>Sign in</h1>
          <p className="muted">
            Open the link that <code>drover up</code> printed, or paste your token.
          </p>
        </div>
        <Field
          label="Token"
          type="password"
          autoComplete="current-password"
          autoFocus
          required
          value={pasted}
          onChange={setPasted}
          problem={problem}
        />
        <Button type="submit" variant="primary">
          Sign in
        </Button>
      </form>
    </main>
  );
}
