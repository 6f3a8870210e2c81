package notify

import (
	"fmt"
	"net/url"
	"strings"

	"github.com/go-json-experiment/json"

	"terrantula/config/kinds"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/drift"
	"terrantula/drift/mapping"
)

// render returns a stored message in a notify's format. Messages are stored as drift.News, so that one which waits
// because the format was wrong is sent once that is corrected.
func render(stored, format, publicURL string) (value.Value, error) {
	if format != kinds.SlackFormat {
		return value.ParseStoredJSON([]byte(stored))
	}
	var news drift.News
	if err := json.Unmarshal([]byte(stored), &news); err != nil {
		return value.Value{}, fmt.Errorf("the stored message is damaged: %w", err)
	}
	return value.Object().With("text", value.Verbatim(slackText(&news, publicURL))), nil
}

const (
	// maxSlackBytes is well under the 4,000 characters from which Slack splits a message.
	maxSlackBytes   = 3000
	maxLinesPerList = 5
)

// slackEscaper encodes the three characters that Slack's mentions and links are made of. Slack leaves a plain @channel
// alone by default, but other programs that take its format do not, so a zero-width space follows each @.
var slackEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", "@", "@\u200b", "`", "ˋ")

// code shows a user's text on one line, in a code span, where it adds no formatting.
func code(text string, limit int) string {
	return "`" + slackEscaper.Replace(words.Clip(words.Visible(text), limit)) + "`"
}

// slackText returns the counts, as many details as fit, and a link if there is a dashboard.
func slackText(news *drift.News, publicURL string) string {
	const name, shown, reason = 100, 60, 300 // characters
	var counts, lines []string
	total := 0
	list := func(listed, omitted int, noun, verb string, line func(i int) string) {
		if listed+omitted > 0 {
			counts = append(counts, words.Count(listed+omitted, noun)+" "+verb)
		}
		total += listed + omitted
		for i := range min(listed, maxLinesPerList) {
			lines = append(lines, "\n• "+line(i))
		}
	}
	list(len(news.Failed), news.Omitted.Failed, "state", "failed", func(i int) string {
		return code(mapping.LocationOf(news.Failed[i].Tag), name) + " failed: " + code(news.Failed[i].Error, reason)
	})
	list(len(news.Opened), news.Omitted.Opened, "drift event", "opened", func(i int) string {
		event := &news.Opened[i]
		return fmt.Sprintf("%s: %s is %s, and the catalog has %s", code(event.Entity().String(), name),
			code(event.FieldPath, shown), code(event.ActualValue.String(), shown),
			code(event.CatalogValue.String(), shown))
	})
	list(len(news.Missing), news.Omitted.Missing, "entity", "missing", func(i int) string {
		return code(news.Missing[i].String(), name) + " is missing"
	})
	list(len(news.Unmanaged), news.Omitted.Unmanaged, "entity", "unmanaged", func(i int) string {
		return code(news.Unmanaged[i].String(), name) + " is unmanaged"
	})
	if news.Recovered {
		counts = append([]string{"all states can be read again"}, counts...)
	}
	text := fmt.Sprintf("Drift source %s in %s: %s.",
		code(news.Source, name), code(news.Project+"/"+news.Env, name), strings.Join(counts, ", "))
	link := dashboardLink(news, publicURL)
	more := func() string { return fmt.Sprintf("\n… and %d more", total) }
	for _, line := range lines {
		if len(text)+len(line)+len(more())+len(link) <= maxSlackBytes {
			text += line
			total--
		}
	}
	if total > 0 {
		text += more()
	}
	return text + link
}

// dashboardLink returns a line that leads to the environment's drift, or "" if there is no public URL.
func dashboardLink(news *drift.News, publicURL string) string {
	link, err := url.JoinPath(kinds.PublicLocation(publicURL), "ui", news.Project, news.Env, "drift")
	if err != nil || publicURL == "" {
		return ""
	}
	return "\n<" + slackEscaper.Replace(link) + "|Open the dashboard>"
}
