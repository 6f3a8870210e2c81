package views

import (
	"bufio"
	"fmt"
	"math"
	"net/url"
	"strings"

	"terrantula/config/kinds"
	"terrantula/config/words"
)

// Markdown is a report for a reviewer, which can be fitted to a size.
//
// Text from users appears only inside code fences. It is escaped so that it stays on one line, and every such line
// starts with text of our own. So it cannot close a fence, mention anyone, or be interpreted as HTML or as a quick
// action.
type Markdown struct {
	// NothingToReport says that the command found no change, drift or failure.
	NothingToReport bool

	summary  string
	sections []*section // most important first
	footer   string
}

// Footer says where a report comes from.
type Footer struct {
	Project, Env string
	Commit, Run  string // a hash and a URL; either may be ""
}

// section is a titled code fence of entries. Entries are dropped from the end if there is no room for all.
type section struct {
	title    string
	language string
	noun     string
	folded   bool
	count    int
	entry    func(i int) string
	// priority lists the indexes of the entries, most important first. If it is nil, the earlier entries are the more
	// important.
	priority []int

	kept []string // by index; "" if dropped
	next int      // the position in priority of the next entry to consider
}

// sectionOverhead covers a section's heading, fence and note of what was left out.
const sectionOverhead = 320

func (m *Markdown) add(s *section) {
	if s.count > 0 {
		m.sections = append(m.sections, s)
	}
}

// Render returns the report in at most limit bytes, or whole if limit is 0. The
// summary and the counts always stay.
func (m *Markdown) Render(limit int) string {
	room := limit - len(m.summary) - len(m.footer) - sectionOverhead*(len(m.sections)+1)
	if limit == 0 {
		room = math.MaxInt
	}
	whole := room
	// Each section first gets its share, so that a long one cannot crowd out the next.
	for _, s := range m.sections {
		s.kept = make([]string, s.count)
		s.next = 0
		room -= s.fill(whole/len(m.sections), whole)
	}
	for _, s := range m.sections {
		room -= s.fill(room, whole)
	}
	var out strings.Builder
	fmt.Fprintf(&out, "### %s\n", m.summary)
	for _, s := range m.sections {
		s.write(&out)
	}
	return out.String() + "\n" + m.footer + "\n"
}

// fill keeps entries while they fit in room, and returns the bytes used. It skips an entry that is larger than the
// whole report may be.
func (s *section) fill(room, whole int) (used int) {
	for ; s.next < s.count; s.next++ {
		i := s.next
		if s.priority != nil {
			i = s.priority[i]
		}
		if entry := s.entry(i); len(entry) <= room-used {
			s.kept[i] = entry
			used += len(entry)
		} else if len(entry) <= whole {
			break
		}
	}
	return used
}

func (s *section) write(out *strings.Builder) {
	if s.folded {
		fmt.Fprintf(out, "\n<details><summary>%s</summary>\n", s.title)
	} else {
		fmt.Fprintf(out, "\n**%s**\n", s.title)
	}
	if body := strings.TrimRight(strings.Join(s.kept, ""), "\n"); body != "" {
		fmt.Fprintf(out, "\n```%s\n%s\n```\n", s.language, body)
	}
	if s.folded {
		out.WriteString("\n</details>\n")
	}
	dropped := 0
	for _, entry := range s.kept {
		if entry == "" {
			dropped++
		}
	}
	if dropped > 0 {
		fmt.Fprintf(out, "\n_%d of %s left out for lack of room. The job's log has all._\n",
			dropped, words.Count(s.count, s.noun))
	}
}

func (f Footer) String() string {
	text := "Environment `" + f.Env + "` of project `" + f.Project + "`"
	if f.Commit != "" && strings.Trim(f.Commit, "0123456789abcdefABCDEF") == "" {
		text += " · commit " + f.Commit[:min(len(f.Commit), 12)]
	}
	if link, err := url.Parse(f.Run); err == nil && strings.HasPrefix(link.Scheme, "http") && len(f.Run) < 2000 {
		link.User = nil
		escaper := strings.NewReplacer("<", "%3C", ">", "%3E", " ", "%20", `\`, "%5C")
		text += " · [run](<" + escaper.Replace(link.String()) + ">)"
	}
	return "<sub>" + text + "</sub>"
}

// capture returns what a view writes.
func capture(write func(*Text)) string {
	var out strings.Builder
	t := &Text{out: bufio.NewWriterSize(&out, 512), width: markdownWidth}
	write(t)
	_ = t.Flush() // a Builder does not fail
	return out.String()
}

// markdownWidth is how many columns of a code fence a pull request comment shows without scrolling.
const markdownWidth = 92

func (m *Markdown) addFindings(title string, findings kinds.Findings, lines SourceLines) {
	const maxDetail = 2000
	m.add(&section{title: title, language: "text", noun: "finding", count: len(findings), entry: func(i int) string {
		return capture(func(t *Text) {
			finding := findings[i]
			t.Linef("%s: %s", severityLabels[finding.Severity], words.Visible(finding.Summary))
			detail := t.wrap(words.Clip(finding.Detail, maxDetail))
			for _, part := range []string{locationOf(finding), snippetOf(finding, lines), detail} {
				for line := range strings.Lines(part) {
					t.Linef("    %s", strings.TrimSuffix(line, "\n"))
				}
			}
			t.suggestion(finding.Suggestion, "    ")
			t.Linef("")
		})
	}})
}

// extractFindings removes the findings that match from the list, and returns them.
func extractFindings(findings *kinds.Findings, match func(kinds.Finding) bool) (taken kinds.Findings) {
	var rest kinds.Findings
	for _, finding := range *findings {
		if match(finding) {
			taken = append(taken, finding)
		} else {
			rest = append(rest, finding)
		}
	}
	*findings = rest
	return taken
}

func ofSeverity(severity kinds.Severity) func(kinds.Finding) bool {
	return func(f kinds.Finding) bool { return f.Severity == severity }
}

// FailureMarkdown reports a command that ended before it had a result.
func FailureMarkdown(activity string, err error, footer Footer) *Markdown {
	m := &Markdown{summary: activity + " failed.", footer: footer.String()}
	failure := kinds.Finding{
		Severity: kinds.Error, Summary: activity + " failed", Detail: words.EndSentence(err.Error()),
	}
	m.addFindings("Errors", kinds.Findings{failure}, nil)
	return m
}
