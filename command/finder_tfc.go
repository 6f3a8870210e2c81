package command

import (
	"cmp"
	"fmt"
	"net/url"
	"strings"
	"unicode"

	"terrantula/drift/source"
)

func (s *session) tfcAccount() (source.TFCAccount, error) {
	name, written := s.firstVariable("TFE_ADDRESS", "TF_CLOUD_HOSTNAME")
	written = cmp.Or(written, defaultTFCHost)
	if !strings.Contains(written, "://") {
		written = "https://" + written
	}
	address := parseServerURL(written)
	if address == nil {
		return source.TFCAccount{}, fmt.Errorf("%s is not a server's address; write it as [https://]HOST[:PORT]", name)
	}
	variables := tokenVariables(address)
	for _, variable := range variables {
		token := strings.TrimSpace(s.process.Getenv(variable))
		if strings.ContainsFunc(token, unicode.IsControl) {
			return source.TFCAccount{}, fmt.Errorf("%s holds a line break or another control character; "+
				"set it to the token alone", variable)
		}
		if token != "" {
			return source.TFCAccount{Address: address, Token: token}, nil
		}
	}
	return source.TFCAccount{}, fmt.Errorf("there is no token for %s; set %s to a user or team token",
		address.Host, variables[len(variables)-1])
}

// tokenVariables names the variables that can hold a host's token, the most specific first.
// The last is the spelling that every shell accepts.
func tokenVariables(address *url.URL) []string {
	var variables []string
	for _, host := range []string{address.Host, address.Hostname()} {
		dashed := strings.ReplaceAll(strings.ToLower(host), ".", "_")
		for _, name := range []string{dashed, strings.ReplaceAll(dashed, "-", "__")} {
			variables = append(variables, "TF_TOKEN_"+strings.ToUpper(name), "TF_TOKEN_"+name)
		}
	}
	return variables
}
