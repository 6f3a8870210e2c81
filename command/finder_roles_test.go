package command

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"terrantula/drift/source"
)

func TestFinderSaysWhyThereAreNoAWSCredentials(t *testing.T) {
	const role, location = "arn:aws:iam::111122223333:role/fleet-write", "s3://states/prod"
	sts := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		w.WriteHeader(http.StatusForbidden)
		_, _ = io.WriteString(w,
			"<ErrorResponse><Error><Code>AccessDenied</Code><Message>canary</Message></Error></ErrorResponse>")
	}))
	defer sts.Close()
	write := func(path, content string) string {
		if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
			t.Fatal(err)
		}
		return path
	}
	finder := func(profiles, tokenFile string) *source.Finder {
		finder := finderWith(t, map[string]string{"AWS_ENDPOINT_URL": sts.URL})
		t.Setenv("AWS_ENDPOINT_URL", sts.URL)
		t.Setenv("AWS_ENDPOINT_URL_STS", sts.URL)
		t.Setenv("AWS_REGION", "eu-west-1")
		write(os.Getenv("AWS_CONFIG_FILE"), profiles)
		if tokenFile != "" {
			t.Setenv("AWS_ROLE_ARN", role)
			t.Setenv("AWS_WEB_IDENTITY_TOKEN_FILE", tokenFile)
		}
		return finder
	}
	token := write(filepath.Join(t.TempDir(), "token"), "canary")
	wantOutcome(t, finder("", token), location, role, "(AccessDenied)", "trust policy", `"sub"`)
	wantOutcome(t, finder("", token+".none"), location, "cannot be read", "AWS_WEB_IDENTITY_TOKEN_FILE")
	wantOutcome(t, finder("[default]\nrole_arn = "+role+"-last\nsource_profile = first\n"+
		"[profile first]\nrole_arn = "+role+"-first\nsource_profile = keys\n"+
		"[profile keys]\naws_access_key_id = dummy\naws_secret_access_key = canary\n", ""),
		location, role+"-first", "trust policy")
	wantOutcome(t, finder("[default]\ncredential_process = echo canary\n", ""), location, "credential_process")
}
