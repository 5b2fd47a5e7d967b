import { useQuery } from "@tanstack/react-query";
import { FILES } from "../../api/cache";
import { type Api, api, call } from "../../api/client";

export type Job = Api<"JobDocument">;
export type Component = Api<"Component">;
export type Link = Api<"Link">;
export type Trigger = Link["on"];
export type Edit = Api<"Edit">;
export type Point = Api<"Position">;
export type Spec = Api<"ComponentSpec">;
export type Palette = Api<"Palette">;

export const usePalette = () =>
  useQuery({ queryKey: [FILES, "palette"], queryFn: () => call(api.GET("/api/v1/components")), staleTime: Infinity });

/** The model of a saved job. */
export const savedJobQuery = (path: string) => ({
  queryKey: [FILES, "job", path],
  queryFn: () => call(api.GET("/api/v1/jobs/{path}", { params: { path: { path } } })),
});

/** Only the server reads and writes YAML. This gives what a text becomes by some edits, and saves nothing. */
export const redraft = (path: string, text: string, edits: Edit[] = []): Promise<Job> =>
  call(api.POST("/api/v1/jobs/{path}/draft", { params: { path: { path } }, body: { text: text || "\n", edits } }));

/** The model of a draft's text. */
export const draftedJobQuery = (path: string, text: string) => ({
  queryKey: [FILES, "drafted job", path, text],
  queryFn: () => redraft(path, text),
  staleTime: Infinity,
  gcTime: 60_000,
});
