package planner

import (
	"fmt"
	"slices"
	"strconv"

	"terrantula/config/kinds"
	"terrantula/config/lists"
	"terrantula/config/value"
	"terrantula/config/words"
	"terrantula/state"
)

// storedSource returns the drift source that an item would replace, or nil.
func (p *planning) storedSource(it *item) *kinds.DriftSource {
	if edit := p.definitions[scopeOf(p.Env, it.address)]; edit != nil && edit.oldDefinition != nil {
		return edit.oldDefinition.(*kinds.DriftSource)
	}
	return nil
}

// withHiddenTexts puts back what an export has left out of a source's notifies. It reports the item if the
// environment does not have it.
func (p *planning) withHiddenTexts(source *kinds.DriftSource, it *item) *kinds.DriftSource {
	if len(source.Notify) == 0 {
		return source
	}
	var stored value.Value
	if was := p.storedSource(it); was != nil {
		stored = was.Wire()
	}
	return source.WithConfidential(func(notify, text string, steps ...string) string {
		if text != kinds.Hidden {
			return text
		}
		earlier := kinds.ConfidentialText(stored, notify, steps...)
		if earlier == "" || kinds.RedactedText(earlier) != kinds.Hidden {
			index := slices.IndexFunc(source.Notify, func(n kinds.Notify) bool { return n.Name == notify })
			p.reportUnknown(it, kinds.Errorf(kinds.CodeUnknownReference, "Value is redacted",
				"An export left this out of the %s of notify %s, and this environment does not have it. "+
					`Give it again, best as a secret: "{{ secrets.NAME }}".`,
				steps[0], words.Quote(notify)).In(steps...).In("notify", strconv.Itoa(index)))
		}
		return earlier
	})
}

// checkMayNotify refuses a confined request that adds or changes a notify, which could send any secret anywhere.
// Like a change of the schema, that fails the whole request.
func (p *planning) checkMayNotify(source *kinds.DriftSource, it *item) {
	if !p.Confined || !it.ok() {
		return
	}
	stored := p.storedSource(it)
	for _, notify := range source.Notify {
		if was := stored.FindNotify(notify.Name); was != nil && was.Equal(notify) {
			continue
		}
		it.skipped = "The token may not add or change a notify."
		p.addFinding(kinds.Errorf(kinds.CodeForbidden, "Not permitted",
			"This would add or change notify %s of %s. A notify can send a secret anywhere, and the token is only "+
				"for %s. Apply it first with a token that may change the schema.",
			words.Quote(notify.Name), it.address, words.Quote(p.Env)).At(it.at).About(it.address))
	}
}

// markNewHiddenTexts marks each hidden text of a notify that has changed. Otherwise the change would show the same
// word before and after.
func markNewHiddenTexts(edit *state.Edit, shown value.Value) value.Value {
	return kinds.MapConfidential(shown, func(notify, text string, steps ...string) string {
		was := kinds.ConfidentialText(edit.Before.Definition.Spec, notify, steps...)
		is := kinds.ConfidentialText(edit.After.Definition.Spec, notify, steps...)
		if text == kinds.Hidden && was != "" && was != is && kinds.RedactedText(was) == kinds.Hidden {
			return "NEW-" + kinds.Hidden
		}
		return text
	})
}

// warnOfWrittenCredentials warns of a notify whose auth is written out, or that uses no secret at all. Its URL or a
// header is then all that the receiver knows it by.
func warnOfWrittenCredentials(check *schemaFindings, source *kinds.DriftSource) {
	for i, notify := range source.Notify {
		isWritten := func(key string) bool {
			text := notify.Auth.Get(key).Scalar()
			return text != "" && kinds.RedactedText(text) == kinds.Hidden
		}
		if len(notify.SecretsUsed()) > 0 && !slices.ContainsFunc([]string{"token", "password", "value"}, isWritten) {
			continue
		}
		check.add(kinds.Warningf(kinds.CodeNotifyCredentials, "Notify may hold credentials",
			"The url or auth of notify %s is written out. Plans, history and exports hide it, but the catalog and a "+
				`saved plan keep it as written. Prefer a secret: "{{ secrets.NAME }}".`, words.Quote(notify.Name)),
			"notify", strconv.Itoa(i))
	}
}

// deletedNotificationsCheck warns about the waiting messages that are deleted with their notify.
type deletedNotificationsCheck struct{}

func (deletedNotificationsCheck) check(p *planning) []problem {
	dropped := p.deletedNotifications()
	if len(dropped) == 0 {
		return nil
	}
	var owners []string
	for _, waiting := range dropped {
		source := p.locate(waiting.Env, kinds.Named(kinds.KindDriftSource, waiting.Source))
		owners = append(owners, fmt.Sprintf("notify %s of %s", words.Quote(waiting.Notify), source))
	}
	slices.Sort(owners)
	finding := kinds.Warningf(kinds.CodeDeletesNotifications, "Unsent notifications are deleted too",
		"Removing %s drops %s that could not be sent yet. A rollback does not bring messages back.",
		words.List(slices.Compact(owners), 5), words.Count(len(dropped), "message"))
	return []problem{{finding: finding}}
}

// deletedNotifications returns the waiting messages whose notify is removed, alone or with its source.
func (d *draft) deletedNotifications() []*state.Notification {
	var dropped []*state.Notification
	for _, edit := range d.sortedDefinitions(kinds.KindDriftSource) {
		was, _ := edit.oldDefinition.(*kinds.DriftSource)
		is, _ := edit.newDefinition.(*kinds.DriftSource)
		isRemoved := func(notify kinds.Notify) bool { return is.FindNotify(notify.Name) == nil }
		if was == nil || !slices.ContainsFunc(was.Notify, isRemoved) {
			continue
		}
		waiting, err := d.reader.Notifications(edit.env)
		d.recordError(err)
		dropped = append(dropped, lists.Filter(waiting, func(n *state.Notification) bool {
			return n.Source == edit.Name && is.FindNotify(n.Notify) == nil
		})...)
	}
	return dropped
}
