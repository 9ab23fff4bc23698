import { Search } from 'lucide-react';
import { useId, type ComponentProps, type ReactNode } from 'react';
import './fields.css';

interface FieldProps extends Omit<ComponentProps<'input'>, 'onChange' | 'value'> {
  label: string;
  value: string;
  onChange: (value: string) => void;
  aside?: ReactNode;
  hint?: ReactNode;
  problem?: string;
  unit?: string;
  /** Makes it a text area. */
  rows?: number;
  /** Makes it a list to choose from. */
  choices?: readonly string[];
}

export function Field(props: FieldProps) {
  const { label, onChange, aside, hint, problem, unit, rows, choices, ...input } = props;
  const id = useId();
  const shared = {
    id,
    'aria-describedby': `${id}-hint`,
    'aria-invalid': problem !== undefined,
    onChange: (event: { target: { value: string } }) => onChange(event.target.value),
  };
  const { value, disabled, required, placeholder, className, maxLength } = input;
  return (
    <div className="field">
      <div className="field-label">
        <label htmlFor={id}>{label}</label>
        {aside && <span className="muted">{aside}</span>}
      </div>
      <div className="field-control">
        {choices ? (
          <select {...shared} {...{ value, disabled }}>
            {choices.map((choice) => (
              <option key={choice}>{choice}</option>
            ))}
          </select>
        ) : rows ? (
          <textarea
            {...shared}
            {...{ rows, value, disabled, required, placeholder, className, maxLength }}
          />
        ) : (
          <input autoComplete="off" {...shared} {...input} />
        )}
        {unit && <span className="muted">{unit}</span>}
      </div>
      <div
        id={`${id}-hint`}
        role={problem && 'alert'}
        className="small toned"
        data-tone={problem ? 'bad' : 'neutral'}
      >
        {problem ?? hint}
      </div>
    </div>
  );
}

export const AMOUNT = { type: 'number', min: 0, step: 'any', inputMode: 'decimal' } as const;

export function SearchBox(props: {
  label: string;
  value: string;
  onChange: (text: string) => void;
}) {
  return (
    <div className="search">
      <Search aria-hidden />
      <input
        type="search"
        aria-label={props.label}
        placeholder={props.label}
        value={props.value}
        onChange={(event) => props.onChange(event.target.value)}
      />
    </div>
  );
}

interface ChoiceProps<T extends string> {
  label: string;
  value: T;
  options: readonly { value: T; label: string; count?: number }[];
  onChange: (value: T) => void;
  disabled?: boolean;
}

export function Choice<T extends string>({ label, value, options, ...rest }: ChoiceProps<T>) {
  const name = useId();
  return (
    <div className="choice" role="radiogroup" aria-label={label}>
      {options.map((option) => (
        <label key={option.value}>
          <input
            type="radio"
            name={name}
            disabled={rest.disabled}
            checked={option.value === value}
            onChange={() => rest.onChange(option.value)}
          />
          {option.label}
          {option.count !== undefined && <span className="muted"> {option.count}</span>}
        </label>
      ))}
    </div>
  );
}
