package backup

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"
	"time"

	"filippo.io/age"
	"github.com/minio/minio-go/v7"
)

const stateFolder, stateSuffix = "state", ".json.age"

func (s *Store) states(ctx context.Context, cluster string) ([]string, error) {
	return s.list(ctx, regexp.MustCompile("^"+stateFolder+"/"+named(cluster)+stateSuffix+"$"))
}

// PutState stores an export of the stack's state, encrypted, and then deletes those past the number to keep.
func (s *Store) PutState(ctx context.Context, cluster string, export []byte) error {
	ctx, cancel := context.WithTimeout(ctx, smallTimeout)
	defer cancel()
	recipients, err := age.ParseRecipients(strings.NewReader(strings.Join(s.Recipients, "\n")))
	if err != nil {
		return err
	}
	var sealed bytes.Buffer
	writer, err := age.Encrypt(&sealed, recipients...)
	if err != nil {
		return err
	}
	if _, err := writer.Write(export); err != nil {
		return err
	}
	if err := writer.Close(); err != nil {
		return err
	}
	key := func(name string) string { return path.Join(s.Prefix, stateFolder, name+stateSuffix) }
	name := fmt.Sprintf("%s-%.8s", time.Now().UTC().Format(nameLayout), cluster)
	if _, err := s.client.PutObject(ctx, s.Bucket, key(name), &sealed, int64(sealed.Len()), minio.PutObjectOptions{DisableContentSha256: true, SendContentMd5: true}); err != nil {
		return fmt.Errorf("writing to %s: %w", s, err)
	}
	names, err := s.states(ctx, cluster)
	for _, old := range names[:max(0, len(names)-s.Keep)] {
		if old < name {
			err = errors.Join(err, s.client.RemoveObject(ctx, s.Bucket, key(old), minio.RemoveObjectOptions{}))
		}
	}
	return err
}

// State returns the latest export of a cluster's stack, and its name.
func (s *Store) State(ctx context.Context, cluster string, keys Keys) (export []byte, name string, err error) {
	names, err := s.states(ctx, cluster)
	if err != nil {
		return nil, "", err
	}
	if len(names) == 0 {
		return nil, "", fmt.Errorf("%s holds no export of this cluster's state; only `slipway up` and `slipway backup` store one", s)
	}
	name = names[len(names)-1]
	sealed, err := s.small(ctx, stateFolder, name+stateSuffix)
	if err != nil {
		return nil, "", err
	}
	plain, err := keys.decrypt(bytes.NewReader(sealed))
	if err == nil {
		export, err = io.ReadAll(plain)
	}
	if err != nil {
		return nil, "", fmt.Errorf("the export of the state, %s: %w", name, err)
	}
	return export, name, nil
}
