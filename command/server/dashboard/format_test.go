package dashboard

import (
	"net/url"
	"path"
	"strings"
	"testing"

	"terrantula/command/backend/browse"
	"terrantula/config/value"
)

func TestGauges(t *testing.T) {
	for pair, want := range map[string]string{
		"[2, 3]":                               "2 of 3 ",
		"[85, 100]":                            "85 of 100 high",
		"[3, 3]":                               "3 of 3 full",
		"[0.999, 1]":                           "0.999 of 1 high",
		"[1.0001, 1]":                          "1.0001 of 1 over",
		"[0.0004, 1]":                          "0.0004 of 1 ",
		"[0, 0.001]":                           "0 of 0.001 ",
		"[0, 0]":                               "0 of 0 full",
		"[1200.5, 1000]":                       "1,200.5 of 1,000 over",
		"[-123456.789, null]":                  "-123,456.79 of ? ",
		"[null, 1]":                            "? of 1 ",
		"[9007199254740992, 9007199254740993]": "9,007,199,254,740,992 of 9,007,199,254,740,993 high",
	} {
		values, _ := value.ParseJSON(pair)
		g := browse.Gauge{Used: values.Index(0), Max: values.Index(1)}
		if got := readingOf(g).Used + " of " + readingOf(g).Max + " " + level(g); got != want {
			t.Errorf("%s: %q, want %q", pair, got, want)
		}
	}
}

func FuzzOwnPage(f *testing.F) {
	for _, link := range []string{
		"/ui/a/b/c/drift?entity=a%26b", "//x.example/ui/a/b/c/d", `/ui/a/b/c/d?\#`, "/ui/a/b/c/%64", "/ui/a/b/c/d\n",
	} {
		f.Add(link)
	}
	f.Fuzz(func(t *testing.T, link string) {
		own := ownPage(link)
		parsed, err := url.Parse(own)
		if own != "" && (err != nil || parsed.Host != "" || !strings.HasPrefix(path.Clean(parsed.Path),
			Root) || strings.ContainsAny(own, "\\\r\n#") || ownPage(own) != own) {
			t.Errorf("%q gives %q", link, own)
		}
	})
}
