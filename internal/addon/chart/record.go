package chart

import (
	"bytes"
	"compress/gzip"
	"context"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"

	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/internal/kube"
)

// record is the Secret in which Helm keeps one revision of a release, as gzipped JSON in base64.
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
	n, _ := strconv.Atoi(r.Labels["version"])
	return n
}

func (r record) status() string { return r.Labels["status"] }

func (r record) finished() bool { return r.status() == "deployed" || r.status() == "superseded" }

// foreign tells that something other than Slipway finished this revision.
func (r record) foreign() bool {
	_, info, err := r.decode()
	return r.finished() && (err != nil || info["description"] != description)
}

// chartVersion is empty if the record cannot be read.
func (r record) chartVersion() string {
	var chart struct {
		Metadata struct{ Version string }
	}
	release, _, _ := r.decode()
	_ = json.Unmarshal(release["chart"], &chart)
	return chart.Metadata.Version
}

func (r record) decode() (release map[string]json.RawMessage, info map[string]any, err error) {
	unzipped, err := gzip.NewReader(base64.NewDecoder(base64.StdEncoding, bytes.NewReader(r.Data["release"])))
	if err == nil {
		err = json.NewDecoder(unzipped).Decode(&release)
	}
	if err == nil {
		err = json.Unmarshal(release["info"], &info)
	}
	return release, info, err
}

// markDeployed makes this the revision that Helm's next upgrade starts from.
func (r record) markDeployed(ctx context.Context, client *kube.Client) error {
	release, info, err := r.decode()
	if err != nil {
		return err
	}
	info["status"], info["description"], r.Labels["status"] = "deployed", description, "deployed"
	if release["info"], err = json.Marshal(info); err != nil {
		return err
	}
	var zipped bytes.Buffer
	writer := gzip.NewWriter(&zipped)
	if err := errors.Join(json.NewEncoder(writer).Encode(release), writer.Close()); err != nil {
		return err
	}
	r.Data["release"] = base64.StdEncoding.AppendEncode(nil, zipped.Bytes())
	_, err = client.Secrets(r.Namespace).Update(ctx, &r.Secret, metav1.UpdateOptions{})
	return err
}
