//go:build lite

package main

import "testing"

func TestALiteBuildSaysWhyACloudsSecretCannotBeRead(t *testing.T) {
	sh := newShell(t)
	sh.write("millrace.yaml", "secrets: [{type: aws, region: eu-west-1}]")
	sh.write("shop.sync.yaml", `from: "sqlite:${secret.path}"`)
	sh.expectText(sh.run(0, "validate").stderr, "warning", "without -tags lite")
	sh.expectText(sh.run(2, "sync", "shop.sync.yaml").stderr, "secret path cannot be read from AWS Secrets Manager", "without -tags lite")
}

func TestALiteBuildValidatesCloudStepsAndSaysWhyTheyFail(t *testing.T) {
	sh := newShell(t)
	sh.write("tell.orch.yaml", `pipeline:
  components:
    Tell: {type: sns-message, parameters: {topicName: alerts, message: done}}
`)
	sh.run(0, "validate")
	sh.expectText(sh.run(1, "run", "tell.orch.yaml").stderr, "without -tags lite")
}

func TestALiteBuildValidatesASyncToACloudWarehouseAndSaysWhyItCannotConnect(t *testing.T) {
	sh := newShell(t)
	sh.write("millrace.yaml", `environments: {dev: {warehouse: "snowflake://user@127.0.0.1/db"}}`)
	sh.write("shop.sync.yaml", `from: "sqlite:shop.db"`)
	sh.run(0, "validate", "--offline")
	sh.expectText(sh.run(1, "sql", "SELECT 1").stderr, "without -tags lite")
}
