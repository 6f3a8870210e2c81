package tfstate

import (
	"bytes"
	"strings"
)

// secrecy is how much of a value its key gives away as secret.
type secrecy uint8

const (
	notSecret secrecy = iota
	// textIsSecret spares switches and counts, such as manage_master_user_password.
	textIsSecret
	wholeIsSecret
)

var (
	// The endings have no separators, so that apiKey and api-key match as api_key does.
	secretEndings = []string{
		"password", "passwd", "secret", "token", "apikey", "accesskey", "secretkey",
		"privatekey", "privatekeypem", "secretstring", "connectionstring",
	}
	secretBeginnings = []string{"user_data", "kube_config", "kube_admin_config"}

	// endingsByLastLetter saves comparing every key of a state with every ending.
	endingsByLastLetter = func() (table [256][]string) {
		for _, ending := range secretEndings {
			last := ending[len(ending)-1]
			table[last] = append(table[last], ending)
		}
		return table
	}()
)

func secrecyOfKey(key []byte) secrecy {
	for _, beginning := range secretBeginnings {
		if len(key) >= len(beginning) && lower(key[0]) == beginning[0] && equalFold(key[:len(beginning)], beginning) {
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
	for _, ending := range endingsByLastLetter[lower(key[len(key)-1])] {
		if endsInWords(key, ending) {
			// These two only make a request idempotent.
			return !equalFold(key, "creation_token") && !equalFold(key, "client_token")
		}
	}
	return false
}

// isSecretPair recognises {"name": "DB_PASSWORD", "value": "…"}, which is how
// many resources spell a key and its value.
func isSecretPair(object node) bool {
	for key, member := range object.members() {
		if (equalFold(key, "name") || equalFold(key, "key")) && isSecretKey(member.text()) {
			return true
		}
	}
	return false
}

// isSecretAttribute knows the secrets whose names are too plain to tell.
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

// endsInWords compares without regard to letter case, "_" and "-".
func endsInWords(key []byte, ending string) bool {
	left := len(ending)
	for at := len(key) - 1; at >= 0 && left > 0; at-- {
		switch c := lower(key[at]); c {
		case ending[left-1]:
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
