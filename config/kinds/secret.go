package kinds

import "terrantula/config/value"

// Secret declares a secret's name. Its values are never part of a blueprint.
type Secret struct{ Meta }

// Address implements Item.
func (s *Secret) Address() Address { return Named(KindSecret, s.Name) }

// Wire implements Item.
func (s *Secret) Wire() value.Value { return wireOf(s) }

// References implements Definition.
func (*Secret) References() []Reference { return nil }

func decodeSecret(f *fields) Item {
	secret := &Secret{f.meta()}
	if !f.value("value").IsNull() {
		f.fail(SecretValueError(), "value")
	}
	return secret
}

// SecretValueError is the finding for a secret's value in a blueprint.
func SecretValueError() Finding {
	return Errorf(CodeSecretValue, "Secret value in a blueprint",
		`A blueprint only declares that a secret exists. Remove the value, `+
			`treat it as leaked if the file was shared, and store it with "terrantula secrets set-value".`)
}
