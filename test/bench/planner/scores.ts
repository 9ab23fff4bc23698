import type { Score } from '../../../libs/backtest/src/model/replay';

export const geometricMean = (scores: (Score | undefined)[]) =>
  scores.every(Boolean)
    ? Math.exp(
        scores.reduce((sum, score) => sum + Math.log(score.over_floor), 0) / scores.length,
      ).toFixed(3)
    : '-';

export const cell = (score?: Score) =>
  score ? `${score.over_floor.toFixed(3)} (${(score.on_time * 100).toFixed(1)}%)` : 'none';
