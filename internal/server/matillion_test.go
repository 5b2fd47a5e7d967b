package server_test

import "strings"

// Matillion's routes join whoMayCall, each with and without a slash at its end.
func init() {
	bases := strings.NewReplacer(
		" P/", " /rest/v1/group/name/{group}/project/name/{project}/",
		" V/", " /rest/v1/group/name/{group}/project/name/{project}/version/name/{version}/",
		" D/", " /dpc/v1/projects/{project}/")
	for callers, lines := range map[string]string{
		"viewer runner editor admin": `GET /rest/v1/group
			GET /rest/v1/group/name/{group}/project
			GET /rest/v1/task/id/{id}
			GET P/version
			GET P/environment
			GET V/job
			GET P/task/id/{id}
			GET P/task/running
			GET P/task/filter/by/job/name/{job}
			GET P/task/filter/by/start/range/date/{date}/time/{time}
			GET P/task/filter/by/start/range/date/{date}/time/{time}/to/date/{lastDate}/time/{lastTime}
			GET P/task/filter/by/end/range/date/{date}/time/{time}
			GET P/task/filter/by/end/range/date/{date}/time/{time}/to/date/{lastDate}/time/{lastTime}
			GET P/schedule
			GET P/schedule/export
			GET P/schedule/name/{schedule}/export
			GET /dpc/v1/projects
			GET /dpc/v1/pipeline-executions
			GET D/environments
			GET D/published-pipelines
			GET D/pipeline-executions/{id}
			GET D/pipeline-executions/{id}/status
			GET D/pipeline-executions/{id}/steps
			GET D/streaming-pipelines
			GET D/streaming-pipelines/{schedule}
			GET D/streaming-pipelines/{schedule}/status`,
		"runner editor admin": `POST V/job/name/{job}/run
			POST P/task/id/{id}/cancel
			POST D/pipeline-executions
			PATCH D/pipeline-executions/{id}
			POST D/streaming-pipelines/{schedule}/commands`,
		"editor admin": `POST V/delete
			POST V/job/name/{job}/delete
			POST P/schedule/name/{schedule}/update
			POST D/streaming-pipelines
			PUT D/streaming-pipelines/{schedule}
			DELETE D/streaming-pipelines/{schedule}`,
	} {
		for line := range strings.Lines(bases.Replace(lines)) {
			line = strings.TrimSpace(line)
			whoMayCall[callers] += "\n" + line + "\n" + line + "/{$}"
		}
	}
}
