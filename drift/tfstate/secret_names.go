package tfstate

import (
	"bytes"
	"strings"
)

// secrecy says how much of a value is secret, judging by its key.
type secrecy uint8

const (
	notSecret secrecy = iota
	// textIsSecret means that only strings are secret. Booleans and numbers, such as manage_master_user_password, are
	// not.
	textIsSecret
	wholeIsSecret
)

var (
	// The suffixes have no separators, so that apiKey, api-key and api_key all match.
	secretSuffixes = []string{
		"password", "passwd", "secret", "token", "apikey", "accesskey", "secretkey",
		"privatekey", "privatekeypem", "secretstring", "connectionstring",
	}
	secretPrefixes = []string{"user_data", "kube_config", "kube_admin_config"}

	// suffixesByLastLetter avoids comparing every key of a state with every suffix.
	suffixesByLastLetter = func() (table [256][]string) {
		for _, suffix := range secretSuffixes {
			last := suffix[len(suffix)-1]
			table[last] = append(table[last], suffix)
		}
		return table
	}()
)

func secrecyOfKey(key []byte) secrecy {
	for _, prefix := range secretPrefixes {
		if len(key) >= len(prefix) && lower(key[0]) == prefix[0] && equalFold(key[:len(prefix)], prefix) {
			return wholeIsSecret
		}
	}
	if isSecretKey(key) {
		return textIsSecret
	}
	return notSecret
}

func isSecretKey(key []byte) bool {
	if len(key) == 0 {
		return false
	}
	for _, suffix := range suffixesByLastLetter[lower(key[len(key)-1])] {
		if hasLooseSuffix(key, suffix) {
			// These two are idempotency tokens, not secrets.
			return !equalFold(key, "creation_token") && !equalFold(key, "client_token")
		}
	}
	return false
}

// isSecretPair recognises {"name": "DB_PASSWORD", "value": "…"}, which is how many resources write a key and its
// value.
func isSecretPair(object node) bool {
	for key, member := range object.members() {
		if (equalFold(key, "name") || equalFold(key, "key")) && isSecretKey(member.text()) {
			return true
		}
	}
	return false
}

// isSecretAttribute recognises attributes that have an ordinary name but are secret in certain resource types.
func isSecretAttribute(resourceType string, name []byte) bool {
	switch string(name) {
	case "result", "bcrypt_hash":
		return resourceType == "random_password"
	case "value":
		return resourceType == "aws_ssm_parameter"
	case "data", "binary_data":
		return strings.HasPrefix(resourceType, "kubernetes_secret")
	}
	return false
}

// hasLooseSuffix reports whether key ends in the suffix, ignoring letter case, "_" and "-".
func hasLooseSuffix(key []byte, suffix string) bool {
	left := len(suffix)
	for at := len(key) - 1; at >= 0 && left > 0; at-- {
		switch c := lower(key[at]); c {
		case suffix[left-1]:
			left--
		case '_', '-':
		default:
			return false
		}
	}
	return left == 0
}

func equalFold(text []byte, word string) bool {
	return len(text) == len(word) && bytes.EqualFold(text, []byte(word))
}

func lower(c byte) byte {
	if 'A' <= c && c <= 'Z' {
		return c + 'a' - 'A'
	}
	return c
}
