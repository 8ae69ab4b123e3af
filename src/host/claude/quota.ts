// Hands the subscription's quota to retry-breaker's hook, which runs after these handlers.

import type { EngineInterface as Engine, Register } from "claude-code";

async function handOn($: Engine): Promise<void> {
  const { rateLimits } = await $.session.usage();
  await $.env.set("RETRY_BREAKER_QUOTA", JSON.stringify({ at: Date.now(), rateLimits }));
}

export const register: Register = (on) => {
  on("classic.PostToolBatch", async ($, e, next) => {
    await handOn($);
    return next(e);
  });
  on("classic.Stop", async ($, e, next) => {
    await handOn($);
    return next(e);
  });
};
