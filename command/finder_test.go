package command

import (
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"terrantula/drift/source"
)

// finderWith sees only the given variables. Those that the AWS SDK reads itself are cleared.
func finderWith(t *testing.T, variables map[string]string) *source.Finder {
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); strings.HasPrefix(name, "AWS_") {
			t.Setenv(name, "")
		}
	}
	t.Setenv("AWS_EC2_METADATA_DISABLED", "true")
	t.Setenv("AWS_CONFIG_FILE", filepath.Join(t.TempDir(), "config"))
	t.Setenv("AWS_SHARED_CREDENTIALS_FILE", filepath.Join(t.TempDir(), "credentials"))
	s := &session{ctx: t.Context(), flags: &flags{}, process: Process{Getenv: func(name string) string {
		return variables[name]
	}}}
	return s.finder()
}

// echoServer answers with a request's path and credentials. It is reached by name,
// since the AWS SDK uses path style for an IP address without being asked.
func echoServer(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.WriteString(w, r.URL.Path+" "+r.Header.Get("Authorization"))
	}))
	t.Cleanup(server.Close)
	return strings.Replace(server.URL, "127.0.0.1", "localhost", 1)
}

// wantOutcome checks the content of the state at a location, or else the error.
func wantOutcome(t *testing.T, finder *source.Finder, location string, want ...string) {
	t.Helper()
	var got []byte
	states, err := finder.Find(t.Context(), location)
	if err == nil {
		err = states[0].Read(t.Context(), func(r io.Reader) (err error) {
			got, err = io.ReadAll(r)
			return err
		})
	}
	if err != nil {
		got = []byte(err.Error())
	}
	for _, part := range want {
		if !strings.Contains(string(got), part) || strings.Contains(string(got), "canary") {
			t.Errorf("got %q, want %q and no secret", got, part)
		}
	}
}

func TestFinderBasicAuth(t *testing.T) {
	finder := finderWith(t, map[string]string{"TF_HTTP_USERNAME": "me", "TF_HTTP_PASSWORD": "pw"})
	wantOutcome(t, finder, echoServer(t)+"/prod", "/prod Basic bWU6cHc=")
}

func TestFinderS3(t *testing.T) {
	endpoint := echoServer(t)
	t.Run("variables", func(t *testing.T) {
		variables := map[string]string{
			"AWS_ACCESS_KEY_ID": "dummy", "AWS_SECRET_ACCESS_KEY": "canary", "AWS_ENDPOINT_URL": endpoint,
		}
		wantOutcome(t, finderWith(t, variables), "s3://states/prod", "/states/prod ", "=dummy/", "/us-east-1/")

		finder := finderWith(t, variables)
		variables["AWS_REGION"] = "eu-west-1" // seen, because there is no client yet
		wantOutcome(t, finder, "s3://states/prod", "/eu-west-1/")
		variables["AWS_REGION"] = "eu-west-2" // not seen, because now there is
		wantOutcome(t, finder, "s3://states/prod", "/eu-west-1/")
	})
	t.Run("profile", func(t *testing.T) {
		finder := finderWith(t, map[string]string{"AWS_ENDPOINT_URL": endpoint})
		profile := "[profile ci]\nregion = ap-south-1\naws_access_key_id = filed\naws_secret_access_key = canary\n"
		if err := os.WriteFile(os.Getenv("AWS_CONFIG_FILE"), []byte(profile), 0o600); err != nil {
			t.Fatal(err)
		}
		t.Setenv("AWS_PROFILE", "ci")
		wantOutcome(t, finder, "s3://states/prod", "=filed/", "/ap-south-1/")
	})
	t.Run("failures", func(t *testing.T) {
		wantOutcome(t, finderWith(t, map[string]string{"AWS_ENDPOINT_URL": endpoint}),
			"s3://states/prod", "no AWS credentials")
		wantOutcome(t, finderWith(t, map[string]string{"AWS_ENDPOINT_URL": "canary"}),
			"s3://states/prod", "https://HOST")
		finder := finderWith(t, map[string]string{"AWS_ENDPOINT_URL": endpoint})
		t.Setenv("AWS_PROFILE", "none")
		wantOutcome(t, finder, "s3://states/prod", `no AWS profile "none"`)
	})
}

// The account is only looked up here; no host is contacted.
func TestFinderTFCAccount(t *testing.T) {
	for _, test := range []struct{ address, variable, token, want string }{
		{"", "TF_TOKEN_app_terraform_io", "t\n", "https://app.terraform.io t"},
		{"", "TF_TOKEN_APP_TERRAFORM_IO", "t", "https://app.terraform.io t"},
		{"my-tfe.example", "TF_TOKEN_my-tfe_example", "t", "https://my-tfe.example t"},
		{"https://My-TFE.example", "TF_TOKEN_my__tfe_example", "t", "https://My-TFE.example t"},
		{"http://127.0.0.1:8080", "TF_TOKEN_127_0_0_1:8080", "t", "http://127.0.0.1:8080 t"},
		{"http://127.0.0.1:8080", "TF_TOKEN_127_0_0_1", "t", "http://127.0.0.1:8080 t"},
		{"my-tfe.example", "TF_TOKEN_app_terraform_io", "canary", "set TF_TOKEN_my__tfe_example "},
		{"", "TF_TOKEN_app_terraform_io", "canary\ncanary", "line break"},
		{"https://me:canary@tfe.example", "TF_TOKEN_tfe_example", "t", "TFE_ADDRESS"},
	} {
		var got string
		if account, err := finderWith(t, map[string]string{
			"TFE_ADDRESS": test.address, test.variable: test.token,
		}).TFC(); err != nil {
			got = err.Error()
		} else {
			got = account.Address.String() + " " + account.Token
		}
		if !strings.Contains(got, test.want) || strings.Contains(got, "canary") {
			t.Errorf("%q with %s: got %q, want %q", test.address, test.variable, got, test.want)
		}
	}
}
