package keeper

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
)

const (
	formatName    = "millrace-secrets"
	formatVersion = 1
)

// envelope is a local store's file.
type envelope struct {
	Format  string `json:"format"`
	Version int    `json:"version"`
	// KeyID tells another key from a damaged file.
	KeyID string `json:"keyId"`
	// Sealed is a nonce of 12 bytes, then a JSON object of names and values in
	// Base64 under AES-256-GCM, with header as the associated data.
	Sealed []byte `json:"sealed"`
}

func (e envelope) header() []byte { return fmt.Appendf(nil, "%s %d", e.Format, e.Version) }

var (
	errOtherKey = errors.New("has another key")
	errDamaged  = errors.New("is damaged; restore it, or delete it and set its secrets again")
)

func keyID(key []byte) string {
	mac := hmac.New(sha256.New, key)
	mac.Write([]byte(formatName))
	return hex.EncodeToString(mac.Sum(nil)[:8])
}

func cipherOf(key []byte) cipher.AEAD {
	block, _ := aes.NewCipher(key)                 // Key.read has checked its size
	aead, _ := cipher.NewGCMWithRandomNonce(block) // which takes any AES
	return aead
}

func seal(values map[string][]byte, key []byte) []byte {
	plain, _ := json.Marshal(values) // these types cannot fail
	e := envelope{Format: formatName, Version: formatVersion, KeyID: keyID(key)}
	e.Sealed = cipherOf(key).Seal(nil, nil, plain, e.header())
	contents, _ := json.MarshalIndent(e, "", "  ")
	return append(contents, '\n')
}

// unseal's errors follow the file's name.
func unseal(contents, key []byte) (values map[string][]byte, _ error) {
	var e envelope
	switch err := json.Unmarshal(contents, &e); {
	case e.Format == formatName && e.Version > formatVersion:
		return nil, fmt.Errorf("has version %d of its format, which a newer Millrace wrote; upgrade Millrace", e.Version)
	case err != nil || e.Format != formatName:
		return nil, errDamaged
	}
	plain, err := cipherOf(key).Open(nil, nil, e.Sealed, e.header())
	if err != nil && e.KeyID != keyID(key) {
		return nil, errOtherKey
	}
	if err != nil || json.Unmarshal(plain, &values) != nil {
		return nil, errDamaged
	}
	return values, nil
}
