package chart

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/internal/kube"
)

// The statuses of a revision that ran to its end.
const (
	deployed   = "deployed"
	superseded = "superseded"
)

// record is the Secret in which Helm keeps one revision of a release, as gzipped JSON in base64.
//
// Helm's own storage driver reads these too, but it brings some 130 more packages into every build, among them a
// PostgreSQL client and the clients of all Kubernetes API groups. It would also drop the fields that its version of
// Helm does not know when it writes a record back. This code changes two fields and keeps the rest as they are.
type record struct{ corev1.Secret }

// history lists a release's records, oldest first.
func history(ctx context.Context, client *kube.Client, namespace, release string) ([]record, error) {
	list, err := client.Secrets(namespace).List(ctx, metav1.ListOptions{LabelSelector: "owner=helm,name=" + release})
	if err != nil {
		return nil, fmt.Errorf("reading the history of release %s: %w", release, err)
	}
	records := make([]record, len(list.Items))
	for i, secret := range list.Items {
		records[i] = record{secret}
	}
	slices.SortFunc(records, func(a, b record) int { return a.revision() - b.revision() })
	return records, nil
}

func (r record) revision() int {
	number, _ := strconv.Atoi(r.Labels["version"])
	return number
}

func (r record) status() string { return r.Labels["status"] }

func (r record) finished() bool { return r.status() == deployed || r.status() == superseded }

// foreign tells that something other than Slipway finished this revision.
func (r record) foreign() bool {
	if !r.finished() {
		return false
	}
	content, err := r.decode()
	if err != nil {
		return true
	}
	found, _ := content.info["description"].(string)
	return !strings.HasPrefix(found, description)
}

// chartVersion is empty if the record cannot be read.
func (r record) chartVersion() string {
	content, err := r.decode()
	if err != nil {
		return ""
	}
	var chart struct {
		Metadata struct{ Version string }
	}
	if err := json.Unmarshal(content.fields["chart"], &chart); err != nil {
		return ""
	}
	return chart.Metadata.Version
}

// setStatus saves the record with another status. A revision that becomes the deployed one is also marked as
// Slipway's, since Helm has put the reason for its failure in place of the description.
func (r record) setStatus(ctx context.Context, client *kube.Client, status string) error {
	content, err := r.decode()
	if err != nil {
		return err
	}
	content.info["status"] = status
	if status == deployed {
		content.info["description"] = description
	}
	secret := r.DeepCopy()
	secret.Labels["status"] = status
	secret.Data["release"], err = content.encode()
	if err != nil {
		return err
	}
	_, err = client.Secrets(secret.Namespace).Update(ctx, secret, metav1.UpdateOptions{})
	return err
}

// recordContent is a record's JSON. Only its info field is decoded further.
type recordContent struct {
	fields map[string]json.RawMessage
	info   map[string]any
}

func (r record) decode() (recordContent, error) {
	zipped := base64.NewDecoder(base64.StdEncoding, bytes.NewReader(r.Data["release"]))
	unzipped, err := gzip.NewReader(zipped)
	if err != nil {
		return recordContent{}, err
	}
	var content recordContent
	if err := json.NewDecoder(unzipped).Decode(&content.fields); err != nil {
		return recordContent{}, err
	}
	if err := json.Unmarshal(content.fields["info"], &content.info); err != nil {
		return recordContent{}, err
	}
	return content, nil
}

func (c recordContent) encode() ([]byte, error) {
	info, err := json.Marshal(c.info)
	if err != nil {
		return nil, err
	}
	c.fields["info"] = info
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	if err := json.NewEncoder(writer).Encode(c.fields); err != nil {
		return nil, err
	}
	if err := writer.Close(); err != nil {
		return nil, err
	}
	return base64.StdEncoding.AppendEncode(nil, zipped.Bytes()), nil
}
