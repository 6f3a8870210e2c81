package source

import (
	"flag"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/johannesboyne/gofakes3"
	"github.com/johannesboyne/gofakes3/backend/s3mem"
	"pgregory.net/rapid"
)

// s3Finder has a client that knows no endpoint or credentials but these.
func s3Finder(endpoint string) *Finder {
	client := s3.New(s3.Options{
		BaseEndpoint: &endpoint, UsePathStyle: true, Region: "us-east-1",
		Credentials:                credentials.NewStaticCredentialsProvider(canary, canary, canary),
		ResponseChecksumValidation: aws.ResponseChecksumValidationWhenSupported,
	})
	return &Finder{Retry: fastRetries, S3: func() (*s3.Client, error) { return client, nil }}
}

// fakeS3 has the bucket "states", where each object holds its own key. It lists two keys a page.
func fakeS3(t *testing.T, keys ...string) http.HandlerFunc {
	backend := s3mem.New()
	if err := backend.CreateBucket("states"); err != nil {
		t.Fatal(err)
	}
	for _, key := range keys {
		if _, err := backend.PutObject("states", key, map[string]string{}, strings.NewReader(key), int64(len(key)), nil); err != nil {
			t.Fatal(err)
		}
	}
	server := gofakes3.New(backend).Server()
	return func(w http.ResponseWriter, r *http.Request) {
		r.URL.RawQuery += "&max-keys=2"
		server.ServeHTTP(w, r)
	}
}

func s3Error(status int, code string, header ...string) http.HandlerFunc {
	return respond(status, "<Error><Code>"+code+"</Code><Message>"+canary+"</Message></Error>", header...)
}

func TestS3Patterns(t *testing.T) {
	server, requests := serve(t, fakeS3(t, "a.tfstate", "a.tfstate.tflock", "b [1]?+%20.tfstate", "c.tfstate", ".hidden.tfstate",
		"env:/dev/app", "env:/dev/deep/app", "env:/prod/app", "env:/prod/db", "env:/test/app"))
	finder := s3Finder(server.URL)
	for pattern, keys := range map[string][]string{
		"a.tfstate":  {"a.tfstate"},
		"*":          {"a.tfstate", "b [1]?+%20.tfstate", "c.tfstate"},
		"*[1]?*":     {"b [1]?+%20.tfstate"},
		".*":         {".hidden.tfstate"},
		"env:/*/app": {"env:/dev/app", "env:/prod/app", "env:/test/app"},
	} {
		var want []string
		for _, key := range keys {
			want = append(want, "s3://states/"+key)
		}
		for _, state := range wantLocations(t, finder, "s3://states/"+pattern, want...) {
			var got []byte
			err := state.Read(t.Context(), func(r io.Reader) (err error) {
				got, err = io.ReadAll(r)
				return err
			})
			if err != nil || "s3://states/"+string(got) != state.Location {
				t.Errorf("%s holds %q, %v", state.Location, got, err)
			}
		}
	}
	requests.Store(0)
	wantFailure(t, finder, "s3://states/env:/*/none", "no object matches")
	if requests.Load() != 3 {
		t.Errorf("five keys were listed in %d pages, want 3", requests.Load())
	}
	wantFailure(t, finder, "s3://states/none", "no such key")
	wantFailure(t, finder, "s3://none/*", "no such bucket")
}

func TestS3ListingIsWholeOrFails(t *testing.T) {
	fake := fakeS3(t, "a", "b", "c")
	halfAPage := respond(200, "<ListBucketResult><Contents>", "Content-Length", "999")
	server, _ := serve(t, inSequence(fake, halfAPage, s3Error(503, "SlowDown"), fake))
	wantLocations(t, s3Finder(server.URL), "s3://states/*", "s3://states/a", "s3://states/b", "s3://states/c")

	server, _ = serve(t, inSequence(fake, s3Error(403, "AccessDenied")))
	wantFailure(t, s3Finder(server.URL), "s3://states/*", "s3:ListBucket")

	for _, token := range []string{"", "<NextContinuationToken>same</NextContinuationToken>"} {
		server, _ = serve(t, respond(200, "<ListBucketResult><IsTruncated>true</IsTruncated>"+token+"<Contents><Key>a</Key></Contents></ListBucketResult>"))
		wantFailure(t, s3Finder(server.URL), "s3://states/*", "only part")
	}
}

func TestS3Failures(t *testing.T) {
	for _, test := range []struct {
		handler http.HandlerFunc
		want    string
	}{
		{s3Error(403, "AccessDenied"), "s3:GetObject"},
		{s3Error(403, "NoSuchKey"), "access is denied"},
		{respond(403, ""), "access is denied"},
		{s3Error(403, "SignatureDoesNotMatch"), "AWS_SECRET_ACCESS_KEY"},
		{s3Error(400, "ExpiredToken"), "expired"},
		{s3Error(400, canary), "400 Bad Request"},
		{s3Error(301, "PermanentRedirect"), "AWS_REGION"},
		{s3Error(301, "PermanentRedirect", "X-Amz-Bucket-Region", "eu-west-1"), "AWS_REGION"},
		{respond(200, content, "X-Amz-Checksum-Crc32", "AAAAAA=="), "damaged"},
	} {
		server, _ := serve(t, test.handler)
		wantFailure(t, s3Finder(server.URL), "s3://states/prod", test.want)
	}
}

func TestS3FollowsTheBucketToItsRegion(t *testing.T) {
	fake := fakeS3(t, "prod")
	server, requests := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if strings.Contains(r.Header.Get("Authorization"), "/eu-west-1/s3/") {
			fake(w, r)
		} else {
			s3Error(301, "PermanentRedirect", "X-Amz-Bucket-Region", "eu-west-1")(w, r)
		}
	})
	if got, err := read(t, s3Finder(server.URL), "s3://states/p*"); got != "prod" || err != nil || requests.Load() != 3 {
		t.Errorf("read %q, %v in %d requests; want one redirect, one listing and one download", got, err, requests.Load())
	}
}

func TestOnlyStarIsSpecialInAKey(t *testing.T) {
	if seed := flag.Lookup("rapid.seed"); seed.Value.String() == "0" {
		if err := seed.Value.Set("1"); err != nil {
			t.Fatal(err)
		}
	}
	rapid.Check(t, func(t *rapid.T) {
		text := rapid.StringMatching(`[a/*?\[\]\\é]{0,6}a`).Draw(t, "pattern")
		key := strings.ReplaceAll(text, "*", rapid.StringMatching(`[ab/?]{0,2}`).Draw(t, "filling"))
		if rapid.Bool().Draw(t, "other letter") {
			key = strings.ReplaceAll(key, "?", "b")
		}
		want := regexp.MustCompile("^" + strings.ReplaceAll(regexp.QuoteMeta(text), `\*`, "[^/]*") + "$").MatchString(key)
		if _, got := pattern(text).matcher()(key); got != want {
			t.Errorf("%q matches %q: %t", text, key, got)
		}
	})
}
