package dashboard

import (
	"crypto/aes"
	"crypto/cipher"
	"encoding/base64"
)

func (d *Dashboard) cipher() (cipher.AEAD, error) {
	block, err := aes.NewCipher(d.SessionKey)
	if err != nil {
		return nil, err
	}
	return cipher.NewGCMWithRandomNonce(block)
}

// seal encrypts data that a browser keeps for us but must not read or change. unseal needs the same purpose.
func (d *Dashboard) seal(purpose string, plain []byte) (string, error) {
	aead, err := d.cipher()
	if err != nil {
		return "", err
	}
	return base64.RawURLEncoding.EncodeToString(aead.Seal(nil, nil, plain, []byte(purpose))), nil
}

func (d *Dashboard) unseal(purpose, text string) ([]byte, error) {
	aead, err := d.cipher()
	if err != nil {
		return nil, err
	}
	sealed, err := base64.RawURLEncoding.DecodeString(text)
	if err != nil {
		return nil, err
	}
	return aead.Open(nil, nil, sealed, []byte(purpose))
}
