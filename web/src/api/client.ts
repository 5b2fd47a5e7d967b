import createClient from "openapi-fetch";
import type { components, paths } from "./schema";

/** A type of the API, by its name in the OpenAPI document. */
export type Api<Name extends keyof components["schemas"]> = components["schemas"][Name];

export const api = createClient<paths>();

/** A refusal by the server. Status 0 says that it could not be reached. */
export class ApiError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}

export const hasStatus = (error: unknown, ...statuses: number[]): boolean => error instanceof ApiError && statuses.includes(error.status);

function explain(problem: unknown, response: Response): string {
  const { detail, errors } = (problem ?? {}) as Api<"ErrorModel">;
  const parts = errors?.map((e) => [e.location?.replace(/^body\./, ""), e.message].filter(Boolean).join(": ")) ?? [];
  return [detail, ...parts].filter(Boolean).join("\n") || `the server answered ${response.status} ${response.statusText}`;
}

/** Gives the body of a call's reply, or throws an ApiError. */
export async function call<T>(request: Promise<{ data?: T; error?: unknown; response: Response }>): Promise<T> {
  const { data, error, response } = await request.catch((cause: unknown) => {
    throw cause instanceof TypeError ? new ApiError(0, "the server cannot be reached; check that it is running") : cause;
  });
  if (!response.ok) {
    throw new ApiError(response.status, explain(error, response));
  }
  return data as T;
}
