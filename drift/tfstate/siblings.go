package tfstate

import "bytes"

// siblingFacts is what some members of an object say about the others.
type siblingFacts struct {
	namesSecret  bool // as in {"name": "DB_PASSWORD", "value": "…"}
	isSecretKind bool // as in a Kubernetes manifest, {"kind": "Secret", "data": {…}}
}

func siblingsIn(object node, p place) *siblingFacts {
	facts := &siblingFacts{}
	for key, member := range object.members() {
		facts.add(p, key, member.text())
	}
	return facts
}

func (f *siblingFacts) add(p place, key, text []byte) {
	switch {
	case equalFold(key, "name"), equalFold(key, "key"):
		found := p.meaningOf(text)
		f.namesSecret = f.namesSecret || found == secretName || found == secretValue
	case equalFold(key, "kind"):
		f.isSecretKind = f.isSecretKind || string(text) == "Secret"
	}
}

func dependsOnSiblings(key []byte) bool { return equalFold(key, "value") || equalFold(key, "data") }

func (f *siblingFacts) secrecyOf(key []byte) secrecy {
	switch {
	case f.namesSecret && equalFold(key, "value"):
		return textIsSecret
	case f.isSecretKind && equalFold(key, "data"):
		return allButBoolIsSecret
	}
	return undecided
}

func equalFold(text []byte, word string) bool {
	return len(text) == len(word) && bytes.EqualFold(text, []byte(word))
}
