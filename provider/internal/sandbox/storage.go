package sandbox

import (
	"context"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/internal/kube/manifests"
)

// provisioner is simulated by two of kwok's stages.
const provisioner = "sandbox.slipway.invalid"

// storageClass has the same name as kind's default class. It binds at once, since Pulumi and Helm wait for
// claims that no pod uses.
const storageClass = `
apiVersion: storage.k8s.io/v1
kind: StorageClass
metadata:
  name: standard
  annotations: {storageclass.kubernetes.io/is-default-class: "true"}
volumeBindingMode: Immediate
provisioner: ` + provisioner

// addStorageClass gives a new sandbox a default class. Users may change or delete it, so nothing restores it.
func addStorageClass(ctx context.Context, kubeconfig string) error {
	objects, err := manifests.Parse([]byte(storageClass))
	if err != nil {
		return err
	}
	client, err := kube.Connect(kubeconfig)
	if err != nil {
		return err
	}
	return client.Apply(ctx, objects, metav1.ApplyOptions{FieldManager: "slipway"})
}
