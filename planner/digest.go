package planner

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"strings"

	"terrantula/config/kinds"
)

// Digest identifies the changes, so that an apply can be refused unless it does what a plan showed. It is a
// list of hashes, joined by dots: one over the changes of all environments, one for each change of the
// schema, and one for the secret values that would be deleted.
//
// Saved plans hold a digest, and those of released versions must stay valid, so the bytes that are hashed
// here must never change. TestDigestNeverChanges pins them.
func (p *Plan) Digest() string {
	const schemaBytes = 12
	data := sha256.New()
	parts := []string{""}
	var line []byte
	for i := range p.Changes {
		c := &p.Changes[i]
		// This follows from the other changes, and the first release did not plan it.
		if c.Kind == kinds.KindBlueprint && (c.Cause == Replace || c.Cause == Prune) {
			continue
		}
		line = fmt.Appendf(line[:0], "%s %s %s %s ", c.Action, c.Cause, c.Env, c.Address)
		line = append(c.Before.AppendJSON(line), ' ')
		line = append(c.After.AppendJSON(line), '\n')
		for _, m := range c.Moves {
			line = fmt.Appendf(line, "%s %s\n", m.From, m.To) // the counts may change without making the plan stale
		}
		if c.Env != "" && c.Cause != Moved { // whichever environment is applied first rewrites all drift sources
			data.Write(line)
			continue
		}
		sum := sha256.Sum256(line)
		parts = append(parts, hex.EncodeToString(sum[:schemaBytes]))
	}
	for _, finding := range p.Findings {
		if finding.Code == kinds.CodeDeletesSecretValues {
			// This hashes English text, so deletedSecretsCheck must never reword it. To show other
			// wording, first make this hash the old text.
			sum := sha256.Sum256([]byte(finding.Detail))
			parts = append(parts, hex.EncodeToString(sum[:schemaBytes]))
		}
	}
	parts[0] = "sha256:" + hex.EncodeToString(data.Sum(nil))
	return strings.Join(parts, ".")
}

// matchesDigest reports whether the plan does what the plan with this digest showed.
//
// Plans for several environments carry the same schema changes, and the first one to be applied makes them.
// The others still end exactly as shown, so a plan may lack schema changes that the digest has. But a plan
// with no changes left has been applied already, so it must match exactly.
func (p *Plan) matchesDigest(digest string) bool {
	if len(p.Changes) == 0 {
		return p.Digest() == digest
	}
	shown := map[string]bool{}
	for part := range strings.SplitSeq(digest, ".") {
		shown[part] = true
	}
	for part := range strings.SplitSeq(p.Digest(), ".") {
		if !shown[part] {
			return false
		}
	}
	return true
}
