package tfstate

import (
	"bytes"
	"encoding/base64"
	"net/url"
	"regexp"
	"slices"
	"sync"

	"github.com/go-json-experiment/json/jsontext"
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

// embeddedJSON returns text as a node if it is a valid JSON object, list or string.
func embeddedJSON(text []byte) (node, bool) {
	text = text[skipSpace(text, 0):]
	if len(text) == 0 || text[0] != '{' && text[0] != '[' && text[0] != '"' {
		return nil, false
	}
	text = bytes.TrimSpace(text)
	return text, jsontext.Value(text).IsValid(jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true))
}

// secretsInText returns the secrets in text that is not JSON, as written and without the escapes of a URL.
func secretsInText(text []byte, in scope) [][]byte {
	secrets := pairSecrets(text, '=', in)
	if bytes.Contains(text, []byte(": ")) || bytes.IndexByte(text, '\n') >= 0 {
		secrets = append(secrets, yamlSecrets(text, in)...)
	}
	for rest := text; bytes.IndexByte(rest, '{') >= 0; {
		var line []byte
		line, rest, _ = bytes.Cut(rest[bytes.IndexByte(rest, '{'):], []byte("\n"))
		secrets = append(secrets, pairSecrets(line, ':', in)...)
	}
	for _, rest, found := bytes.Cut(text, []byte("://")); found; _, rest, found = bytes.Cut(rest, []byte("://")) {
		if password := userPassword(rest); len(password) > 0 {
			secrets = append(secrets, password)
		}
	}
	for _, secret := range secrets {
		if unescaped, err := url.PathUnescape(string(secret)); err == nil && len(unescaped) < len(secret) {
			secrets = append(secrets, []byte(unescaped))
		}
	}
	return secrets
}

// takesSecret reports whether two arguments of a command are a secret's name and its value, as in --password VALUE.
func takesSecret(flag, next []byte, in scope) bool {
	name := bytes.TrimLeft(flag, "-")
	return isPlainName(name) && !bytes.HasPrefix(next, []byte("-")) && in.member(name, true).hides(next)
}

// flagSecrets returns the values that follow a secret's name and a space in a command line.
func flagSecrets(text []byte, in scope) (secrets [][]byte) {
	for _, rest, found := bytes.Cut(text, []byte("--")); found; _, rest, found = bytes.Cut(rest, []byte("--")) {
		rest = bytes.TrimLeft(rest, "-")
		end := slices.IndexFunc(rest, func(c byte) bool { return !isKeyByte(c) })
		if end < 0 {
			break
		}
		flag := rest[:end]
		if rest = rest[end:]; end == 0 || rest[0] != ' ' {
			continue
		}
		val, isQuoted := cutQuoted(rest[1:])
		if !isQuoted {
			val = before(rest[1:], "&;|\\'"+endOfURL)
		}
		if takesSecret(flag, val, in.inText()) {
			secrets = append(secrets, val)
		}
	}
	return secrets
}

// formSecrets returns the parts of text that have one of the secretForms.
func formSecrets(text []byte) (secrets [][]byte) {
	const shortest = 12
	for i := 0; len(text) >= shortest && i < len(secretForms); i++ {
		if bytes.Contains(text, []byte(secretForms[i].marker)) {
			for _, match := range formPatterns()[i].FindAllSubmatch(text, -1) {
				secrets = append(secrets, match[1])
			}
		}
	}
	return secrets
}

var formPatterns = sync.OnceValue(func() (patterns []*regexp.Regexp) {
	for _, form := range secretForms {
		patterns = append(patterns, regexp.MustCompile(form.pattern))
	}
	return patterns
})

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

// pairSecrets returns the values that follow a secret's name and a sign. With "=" that covers a script's variables,
// a URL's parameters and a connection string. With ":" it covers {key: value} on one line, in YAML or a script.
func pairSecrets(text []byte, sign byte, in scope) (secrets [][]byte) {
	for {
		left, right, found := bytes.Cut(text, []byte{sign})
		if !found {
			return secrets
		}
		text = right
		key, beforeKey := cutLastKey(left)
		if sign == ':' && !bytes.HasSuffix(beforeKey, []byte("{")) && !bytes.HasSuffix(beforeKey, []byte(",")) {
			continue
		}
		inPair := in.member(key, true)
		if inPair.secrecy < textIsSecret {
			continue
		}
		// In "A= B=1", A is empty. Spaces before the value count only where there are some before the sign too.
		if sign == ':' || bytes.HasSuffix(left, []byte(" ")) {
			right = bytes.TrimLeft(right, " \t")
		}
		val, isQuoted := cutQuoted(right)
		if !isQuoted {
			val = unquotedValue(right, sign)
		}
		if inPair.hides(val) {
			secrets = append(secrets, val)
		}
		text = right[len(val):]
	}
}

// unquotedValue returns the value that text starts with, if any.
func unquotedValue(text []byte, sign byte) []byte {
	if len(text) == 0 || text[0] == sign || text[0] == '{' || text[0] == '[' { // a comparison, or a block
		return nil
	}
	ends := "&;'" + endOfURL
	if sign == ':' {
		ends = ",}" + endOfURL
	}
	if val := before(text, ends); string(val) != "null" {
		return val
	}
	return nil
}

// cutLastKey returns the name that text ends in, without quotes, and the text before it.
func cutLastKey(text []byte) (key, rest []byte) {
	const around = ` "'`
	text = bytes.TrimRight(text, around)
	start := len(text)
	for start > 0 && isKeyByte(text[start-1]) {
		start--
	}
	return text[start:], bytes.TrimRight(text[:start], around)
}

// isPlainName reports whether a key is too simple to hold a secret.
func isPlainName(key []byte) bool {
	return len(key) < base64LineBytes && !slices.ContainsFunc(key, func(c byte) bool { return !isKeyByte(c) })
}

func isKeyByte(c byte) bool {
	return isLowerLetter(lower(c)) || isDigit(c) || c != ' ' && isSeparator(c)
}

// cutQuoted returns what is inside the quotes that text starts with.
func cutQuoted(text []byte) (inside []byte, ok bool) {
	if len(text) == 0 || text[0] != '"' && text[0] != '\'' {
		return nil, false
	}
	inside, _, _ = bytes.Cut(text[1:], text[:1])
	return inside, true
}

// before returns text up to the first of the characters.
func before(text []byte, characters string) []byte {
	if end := bytes.IndexAny(text, characters); end >= 0 {
		return text[:end]
	}
	return text
}
