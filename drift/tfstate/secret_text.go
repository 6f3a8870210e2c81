package tfstate

import (
	"bytes"
	"encoding/base64"
	"net/url"
)

const (
	// base64Begin is "-----BEGIN" in base64, the form that a kubeconfig has.
	base64Begin = "LS0tLS1CRUdJT"
	// base64LineBytes covers the first line of a PEM block.
	base64LineBytes = 64

	// maxUnescapedPassword bounds how far past a URL's host an "@" is looked for.
	maxUnescapedPassword = 256

	endOfURL = " \t\r\n\""
)

// hasPrivateKey reports whether text holds a private key in PEM.
func hasPrivateKey(text []byte) bool {
	if len(text) >= base64LineBytes && bytes.HasPrefix(text, []byte(base64Begin)) {
		// On an error, the part that was decoded is still searched.
		text, _ = base64.StdEncoding.AppendDecode(nil, text[:base64LineBytes])
	}
	return len(text) >= len("-----BEGIN PRIVATE KEY") &&
		bytes.Contains(text, []byte("-----BEGIN")) && bytes.Contains(text, []byte("PRIVATE KEY"))
}

// urlPasswords returns the password of each URL in text, as written and unescaped.
func urlPasswords(text []byte) [][]byte {
	_, rest, found := bytes.Cut(text, []byte("://"))
	if !found {
		return nil
	}
	passwords := parameterSecrets(rest)
	for ; found; _, rest, found = bytes.Cut(rest, []byte("://")) {
		if password := userPassword(rest); len(password) > 0 {
			passwords = append(passwords, password)
		}
	}
	for _, password := range passwords {
		if unescaped, err := url.PathUnescape(string(password)); err == nil && len(unescaped) < len(password) {
			passwords = append(passwords, []byte(unescaped))
		}
	}
	return passwords
}

// userPassword returns the password in "user:password@host…".
func userPassword(afterScheme []byte) []byte {
	authority := before(afterScheme, "/?#"+endOfURL)
	colon := bytes.IndexByte(authority, ':')
	if colon < 0 {
		return nil
	}
	if at := bytes.LastIndexByte(authority, '@'); at > colon {
		return authority[colon+1 : at]
	}
	port := authority[bytes.LastIndexByte(authority, ':')+1:]
	if authority[0] == '[' || len(port) > 0 && len(bytes.TrimLeft(port, "0123456789")) == 0 {
		return nil
	}
	// Generated passwords get pasted into URLs with their "/", "?" and "#" unescaped.
	rest := afterScheme[colon+1:]
	rest = before(rest[:min(len(rest), maxUnescapedPassword)], endOfURL)
	return rest[:max(bytes.LastIndexByte(rest, '@'), 0)]
}

// parameterSecrets returns the values of parameters such as JDBC's "?password=…".
func parameterSecrets(text []byte) (secrets [][]byte) {
	if bytes.IndexByte(text, '=') < 0 {
		return nil
	}
	for {
		start := bytes.IndexAny(text, "?&;")
		if start < 0 {
			return secrets
		}
		text = text[start+1:]
		parameter := before(text, "?&;"+endOfURL)
		if key, value, _ := bytes.Cut(parameter, []byte("=")); len(value) > 0 && isSecretKey(key) {
			secrets = append(secrets, value)
		}
	}
}

// before returns text up to the first of the characters.
func before(text []byte, characters string) []byte {
	if end := bytes.IndexAny(text, characters); end >= 0 {
		return text[:end]
	}
	return text
}
