package backup

import (
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"filippo.io/age"

	"github.com/slipway-platform/slipway/config"
)

// Keys are the private keys that decrypt backups.
type Keys []age.Identity

// ReadKeys reads a file that age-keygen wrote.
func ReadKeys(path string) (Keys, error) {
	data, err := config.ReadInput(path)
	if err != nil {
		return nil, err
	}
	const byteOrderMark = "\ufeff"
	text := strings.TrimPrefix(string(data), byteOrderMark)
	keys, err := age.ParseIdentities(strings.NewReader(text))
	if err != nil {
		return nil, fmt.Errorf("%s holds no age private key; give the file that age-keygen wrote, as UTF-8 text", path)
	}
	return keys, nil
}

func (k Keys) decrypt(encrypted io.Reader) (io.Reader, error) {
	plain, err := age.Decrypt(encrypted, k...)
	if _, isWrongKey := errors.AsType[*age.NoIdentityMatchError](err); isWrongKey {
		return nil, errors.New("it was encrypted to another key; " +
			"use the private key of one of backup.recipients at that time")
	}
	return plain, err
}

// decryptedFile reads a file's plain text, and closes the file.
type decryptedFile struct {
	io.Reader
	io.Closer
}

// openFile opens an encrypted file.
func (k Keys) openFile(path string) (io.ReadCloser, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	plain, err := k.decrypt(file)
	if err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return decryptedFile{Reader: plain, Closer: file}, nil
}
