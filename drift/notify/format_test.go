package notify

import (
	"strings"
	"testing"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/drift"
)

// FuzzSlackText checks that no name or value mentions anyone, adds a link or formatting, or makes the text too long.
func FuzzSlackText(f *testing.F) {
	for _, text := range []string{
		"plain", "<!channel> <@U1> <#C1> <https://a.invalid|b> @here", "` *bold* `\n>quote", "\xff\u202e",
		strings.Repeat("&", 5000), strings.Repeat("😀", 5000),
	} {
		f.Add(text, uint8(1))
		f.Add(text, uint8(200))
	}
	f.Fuzz(func(t *testing.T, text string, count uint8) {
		news := &drift.News{Project: "acme/fleet", Env: "prod", Source: text, Omitted: drift.Omitted{Opened: 7}}
		for range count {
			news.Opened = append(news.Opened, drift.Event{
				EntityTypeName: text, EntityName: text, FieldPath: text,
				CatalogValue: value.Text(text), ActualValue: value.Text(text),
			})
			news.Missing = append(news.Missing, kinds.EntityAddress(text, text))
			news.Failed = append(news.Failed, drift.FailedState{Tag: text, Error: text})
		}
		news.Unmanaged = news.Missing
		got := slackText(news, "https://catalog.example")
		const link = "\n<https://catalog.example/ui/acme/fleet/prod/drift|Open the dashboard>"
		body, hasLink := strings.CutSuffix(got, link)
		if !hasLink || len(got) > maxSlackBytes || strings.ContainsAny(body, "<>") ||
			strings.Count(body, "@") != strings.Count(body, "@\u200b") {
			t.Fatalf("got %q", got)
		}
		lines := strings.Split(body, "\n")
		for _, line := range lines {
			if marks := strings.Count(line, "`"); marks%2 != 0 || marks > 8 {
				t.Errorf("the code spans of %q are broken", line)
			}
		}
		want := "… and " + value.Int(4*int(count)+7-(len(lines)-2)).String() + " more"
		if lines[len(lines)-1] != want {
			t.Errorf("it does not end with %q: %q", want, body)
		}
	})
}
