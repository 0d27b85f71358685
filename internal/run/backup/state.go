package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"strings"
	"time"

	"filippo.io/age"
	"github.com/minio/minio-go/v7"
)

// exportFile is the path of an export of the state, within the stack's folder.
func exportFile(name string) string { return "state/" + name + ".json.age" }

// PutState stores an export of the stack's state, encrypted. It then deletes the exports past the number to keep.
func (s *Store) PutState(ctx context.Context, cluster string, export []byte) error {
	ctx, cancel := context.WithTimeout(ctx, requestTimeout)
	defer cancel()
	encrypted, err := encrypt(export, s.Recipients)
	if err != nil {
		return err
	}
	name := fmt.Sprintf("%s-%.8s", time.Now().UTC().Format(nameLayout), cluster)
	key := path.Join(s.Prefix, exportFile(name))
	options := minio.PutObjectOptions{DisableContentSha256: true, SendContentMd5: true}
	if _, err := s.client.PutObject(ctx, s.Bucket, key, encrypted, int64(encrypted.Len()), options); err != nil {
		return fmt.Errorf("writing to %s: %w", s, err)
	}
	return s.pruneExports(ctx, cluster, name)
}

func encrypt(plain []byte, publicKeys []string) (*bytes.Buffer, error) {
	recipients, err := age.ParseRecipients(strings.NewReader(strings.Join(publicKeys, "\n")))
	if err != nil {
		return nil, err
	}
	encrypted := &bytes.Buffer{}
	writer, err := age.Encrypt(encrypted, recipients...)
	if err != nil {
		return nil, err
	}
	if _, err := writer.Write(plain); err != nil {
		return nil, err
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	return encrypted, nil
}

// pruneExports never deletes the export that was just stored, even if this machine's clock is behind the others'.
func (s *Store) pruneExports(ctx context.Context, cluster, justStored string) error {
	names, err := s.exportNames(ctx, cluster)
	if err != nil {
		return err
	}
	surplus := max(0, len(names)-s.Keep)
	var failures []error
	for _, name := range names[:surplus] {
		if name < justStored {
			key := path.Join(s.Prefix, exportFile(name))
			failures = append(failures, s.client.RemoveObject(ctx, s.Bucket, key, minio.RemoveObjectOptions{}))
		}
	}
	return errors.Join(failures...)
}

func (s *Store) exportNames(ctx context.Context, cluster string) ([]string, error) {
	return s.findNames(ctx, exportFile(namePattern(cluster)))
}

// State returns the latest export of a cluster's stack, and its name.
func (s *Store) State(ctx context.Context, cluster string, keys Keys) (export []byte, name string, err error) {
	names, err := s.exportNames(ctx, cluster)
	if err != nil {
		return nil, "", err
	}
	if len(names) == 0 {
		return nil, "", fmt.Errorf("%s holds no export of this cluster's state; "+
			"only `slipway up` and `slipway backup` store one", s)
	}
	name = names[len(names)-1]
	encrypted, err := s.readFile(ctx, exportFile(name))
	if err != nil {
		return nil, "", err
	}
	plain, err := keys.decrypt(bytes.NewReader(encrypted))
	if err != nil {
		return nil, "", fmt.Errorf("the export of the state, %s: %w", name, err)
	}
	export, err = io.ReadAll(plain)
	if err != nil {
		return nil, "", fmt.Errorf("the export of the state, %s: %w", name, err)
	}
	return export, name, nil
}
