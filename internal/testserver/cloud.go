package testserver

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
)

// IsolateClouds hides the machine's cloud credentials from this process, and
// keeps the vendors' libraries from asking metadata services. Call it in TestMain.
func IsolateClouds() {
	for _, variable := range os.Environ() {
		name, _, _ := strings.Cut(variable, "=")
		if vendor, _, _ := strings.Cut(name, "_"); slices.Contains([]string{"AWS", "AZURE", "GOOGLE", "STORAGE"}, vendor) {
			_ = os.Unsetenv(name) // fails only for a malformed name
		}
	}
	for name, value := range map[string]string{
		"AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull, "AWS_EC2_METADATA_DISABLED": "true",
		"GOOGLE_APPLICATION_CREDENTIALS": os.DevNull, "AZURE_TOKEN_CREDENTIALS": "EnvironmentCredential",
	} {
		_ = os.Setenv(name, value)
	}
}

// StartMoto starts a stand-in for AWS that admits any key, and returns its URL.
func StartMoto(t testing.TB) string {
	t.Helper()
	return fmt.Sprint("http://127.0.0.1:", startTool(t, "moto/bin/moto_server", func(_, port string) []string {
		return []string{"--host", "127.0.0.1", "--port", port}
	}, "AWS_EC2_METADATA_DISABLED=true", "MOTO_EC2_LOAD_DEFAULT_AMIS=false"))
}

// The storage account that Azurite has.
const (
	AzuriteAccount = "test"
	AzuriteKey     = "dGVzdHRlc3Q="
)

// StartAzurite starts Microsoft's emulator of Blob Storage, and returns the
// account's URL.
func StartAzurite(t testing.TB) string {
	t.Helper()
	return startAzurite(t, "blob")
}

// StartAzuriteQueues does the same for Queue Storage.
func StartAzuriteQueues(t testing.TB) string {
	t.Helper()
	return startAzurite(t, "queue")
}

func startAzurite(t testing.TB, service string) string {
	t.Helper()
	port := startTool(t, "azurite/node_modules/.bin/azurite-"+service, func(_, port string) []string {
		return []string{"--" + service + "Host", "127.0.0.1", "--" + service + "Port", port, "--inMemoryPersistence", "--disableTelemetry", "--skipApiVersionCheck"}
	}, "AZURITE_ACCOUNTS="+AzuriteAccount+":"+AzuriteKey)
	return fmt.Sprintf("http://127.0.0.1:%d/%s", port, AzuriteAccount)
}
