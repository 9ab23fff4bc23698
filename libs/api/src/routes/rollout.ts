import type { Route } from '../route';
import { Ok } from '../shapes/fields';
import { RolloutView } from '../shapes/rollout';

const path = '/api/rollout';
const reply = Ok.extend(RolloutView.shape);

export const ROLLOUT_ROUTES = {
  rollout: {
    method: 'GET',
    path,
    access: 'viewer',
    summary: 'The latest roll-out, and the workers that were launched with other settings',
    reply: RolloutView,
  },
  startRollout: {
    method: 'POST',
    path,
    access: 'operator',
    summary: 'Replace those workers one at a time, within the budget',
    reply,
  },
  cancelRollout: {
    method: 'DELETE',
    path,
    access: 'operator',
    summary: 'Replace no more, and destroy a successor that is still booting',
    reply,
  },
} satisfies Record<string, Route>;
