package server

import (
	"fmt"
	"net/url"
	"strings"
	"testing"
)

func TestRulesAndImpactAreShown(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	v := f.signedIn("viewer")
	v.see(stagingPages+"rules", nil, 200, "There are no rules.")
	items := `{"kind": "EntityType", "name": "Disk", "rules": [
		{"name": "named", "condition": "self.name != \"\""},
		{"name": "small", "severity": "warning", "condition": "self.properties.size < 2",
		 "message": "\"It is large.\""}]}`
	for i := range 12 {
		items += fmt.Sprintf(
			`, {"kind": "Entity", "entityType": "Disk", "name": "d%d", "properties": {"size": %[1]d}}`, i)
	}
	f.expect(200, "admin", "POST", staging+"/apply", `{"items": [`+items+`]}`)
	v.see(stagingPages+"rules", nil, 200,
		"Not met: 1 of 2 rules, by 10 entities", "10 failed 2 passed self.properties.size < 2 d2It is large.", "All 10")
	v.see(stagingPages+"rules?type=Disk&rule=small", nil, 200, "d9It is large.d10")
	v.see(stagingPages+"entity?name=d2", nil, 200, "It fails rule smallIt is large.", "named met")
	if page := v.see(stagingPages+"entity?name=d1", nil, 200, "small met"); strings.Contains(page.text(), "It fails") {
		t.Error("d1 is said to fail a rule")
	}
	v.see(stagingPages+"entity?name=use1", nil, 200, "Impact 2 Tenant")
	v.see(stagingPages+"impact?name=use1", nil, 200, "by 2 entities", "acme Tenant · runs_on")
}

func TestASearchIsCountedAndDownloaded(t *testing.T) {
	t.Parallel()
	v := newFixture(t).signedIn("viewer")
	query := "?q=" + url.QueryEscape(`seats > 100 && plan == “premium”`)
	v.see(stagingPages+"entities"+query, nil, 200, "2 entities found", "globex", "3 entities left out")
	file := v.send(stagingPages+"entities.csv"+query, nil)
	lines := strings.Split(strings.TrimSpace(file.Body.String()), "\n")
	if len(lines) != 3 || !strings.HasSuffix(lines[0], ",seats") || !strings.HasPrefix(lines[1], "Tenant,globex,") ||
		!strings.HasSuffix(lines[1], ",250") {
		t.Errorf("the file is\n%s", file.Body)
	}
	v.see(stagingPages+"entities?q="+url.QueryEscape("plan == premium"), nil, 400, "Text needs quotes", "Search")
}

func TestCellsSayWhereThereIsRoom(t *testing.T) {
	t.Parallel()
	f := newFixture(t)
	v := f.signedIn("viewer")
	apply := func(items string) { f.expect(200, "admin", "POST", staging+"/apply", `{"items": [`+items+`]}`) }
	for i := range 8 {
		apply(fmt.Sprintf(`{"kind": "Entity", "entityType": "Cluster", "name": "spare%d", "cells": ["prod"],
			"state": "active", "properties": {"region": "us-east-1", "version": "1.31"}}`, i+8))
	}
	v.see(stagingPages+"cells", nil, 200, "Fullest of 11 members · 11 with room", "Most room spare8")
	for i := range 3 {
		apply(fmt.Sprintf(`{"kind": "Entity", "entityType": "Tenant", "name": "t%d"},
			{"kind": "Relationship", "relationshipType": "runs_on", "from": "t%[1]d", "to": "spare8"}`, i))
	}
	page := v.see(stagingPages+"cells", nil, 200, "8 of 8", "no active member has room", "use1driftedno room: prod is full")
	if strings.Contains(page.text(), "Most room") {
		t.Error("a full cell offers room")
	}
}
