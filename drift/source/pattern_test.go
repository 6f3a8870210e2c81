package source

import (
	"os"
	"runtime"
	"slices"
	"strings"
	"testing"
)

func TestAnyDepthOnDisk(t *testing.T) {
	inDirectoryWith(t, "live/s", "live/a/s", "live/a/b/c/s", "live/a/other", "live/a/.terraform/s",
		"live/.terragrunt-cache/x/s", "live/[x]/s", "elsewhere/s")
	finder := &Finder{}
	all := []string{"live/[x]/s", "live/a/b/c/s", "live/a/s", "live/s"}
	wantLocations(t, finder, "live/**/s", all...)
	wantLocations(t, finder, "./live/**/**/s", all...)
	wantLocations(t, finder, "**/c/*", "live/a/b/c/s")
	wantLocations(t, finder, "live/a/**", "live/a/b/c/s", "live/a/other", "live/a/s")
	wantLocations(t, finder, "live/**/.terraform/s", "live/a/.terraform/s")
	wantLocations(t, finder, "live/a**/s", "live/a/s")
	wantFailure(t, finder, "live/**/t", "no file matches")
	if runtime.GOOS == "windows" {
		return
	}
	if err := os.Symlink("..", "live/a/loop"); err != nil {
		t.Fatal(err)
	}
	wantLocations(t, finder, "live/**/s", all...)
}

func TestWhatWildcardsMatch(t *testing.T) {
	for _, c := range []struct {
		pattern, location string
		want              []string // nil if it does not match
	}{
		{"envs/*/app-*.tfstate", "envs/prod/app-eu.tfstate", []string{"prod", "eu"}},
		{"live/**/s", "live/a/b/s", []string{"a/b"}},
		{"live/**/s", "live/s", []string{""}},
		{"live/**/*/s", "./live/a/b/c/s", []string{"a/b", "c"}},
		{"s3://b/env:/*/s", "s3://b/env:/dev/s", []string{"dev"}},
		{"s3://b/**/s", "s3://b/.cache/s", nil},
		{"s3://b/**/s", "s3://other/a/s", nil},
		{"**/s", "s3://b/s", nil},
		{"**/s", "../s", nil},
	} {
		got, matches := Match(c.pattern, c.location)
		if matches != (c.want != nil) || !slices.Equal(got, c.want) {
			t.Errorf("%s on %s gives %q, %t; want %q", c.pattern, c.location, got, matches, c.want)
		}
	}
}

// Putting what each wildcard matched in its place gives the name back.
func FuzzPattern(f *testing.F) {
	f.Add("live/**/a*b/*", "live/x/y/a-b/c")
	f.Add("**/[a]?/**", "[a]?/b/c")
	f.Add("a/**/**/b", "a/b")
	f.Fuzz(func(t *testing.T, text, name string) {
		wildcards, matches := pattern(text).matcher()(name)
		if !matches || strings.ToValidUTF8(text+name, "") != text+name {
			return
		}
		var steps []string
		for step := range strings.SplitSeq(text, "/") {
			if step == anyDepth {
				if wildcards[0] != "" {
					steps = append(steps, wildcards[0])
				}
				wildcards = wildcards[1:]
				continue
			}
			pieces := strings.Split(step, "*")
			for i := range pieces[1:] {
				pieces[i], wildcards = pieces[i]+wildcards[0], wildcards[1:]
			}
			steps = append(steps, strings.Join(pieces, ""))
		}
		if got := strings.Join(steps, "/"); got != name {
			t.Errorf("%q matches %q as %q", text, name, got)
		}
	})
}
