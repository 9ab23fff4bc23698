import { Check, Copy, type LucideIcon } from 'lucide-react';
import { useState, type ComponentProps } from 'react';
import './button.css';

interface ButtonProps extends ComponentProps<'button'> {
  variant?: 'primary' | 'danger' | 'quiet';
  icon?: LucideIcon;
  small?: boolean;
}

export function Button({ variant, icon: Icon, small, children, ...rest }: ButtonProps) {
  return (
    <button type="button" className="button" data-variant={variant} data-small={small} {...rest}>
      {Icon && <Icon aria-hidden />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: ButtonProps & { label: string; icon: LucideIcon }) {
  return <Button variant="quiet" small data-square aria-label={label} title={label} {...rest} />;
}

export function CopyButton(props: { text: string; label: string; icon?: LucideIcon }) {
  const { text, label, icon = Copy } = props;
  const [copied, setCopied] = useState(false);

  async function copy() {
    try {
      await navigator.clipboard.writeText(text);
      setCopied(true);
      setTimeout(() => setCopied(false), 1500);
    } catch {
      // Browsers offer no clipboard to a page on plain HTTP.
      window.prompt('Copy this:', text);
    }
  }

  return (
    <IconButton
      label={copied ? 'Copied' : label}
      icon={copied ? Check : icon}
      onClick={() => void copy()}
    />
  );
}
