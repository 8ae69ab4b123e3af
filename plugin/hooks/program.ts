/** The binary. `retry-breaker install --band` writes its path here when the hooks use that too. */
export const PROGRAM: string = "retry-breaker";
