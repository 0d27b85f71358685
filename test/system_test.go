package test

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/pulumi/pulumi/sdk/v3/go/pulumi"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	authorizationv1 "k8s.io/api/authorization/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"
	"k8s.io/client-go/kubernetes"

	"github.com/slipway-platform/slipway/internal/addon/csrapprover"
	"github.com/slipway-platform/slipway/internal/addon/kubesystem"
	"github.com/slipway-platform/slipway/internal/cloud/upcloud/controllers"
	"github.com/slipway-platform/slipway/internal/plan/plantest"
	"github.com/slipway-platform/slipway/test/harness"
)

// systemObjects is the plan as YAML. A plan has no data for Secrets, and simulated pods do without them.
func systemObjects(t *testing.T, clusterID string) string {
	t.Helper()
	planned := plantest.Run(t, func(ctx *pulumi.Context, inside pulumi.ResourceOption) error {
		parent := &pulumi.ResourceState{}
		if err := ctx.RegisterComponentResource("slipway:index:Networking", "net", parent, inside); err != nil {
			return err
		}
		target := kubesystem.Target{
			Ctx:           ctx,
			Name:          "net",
			Parent:        parent,
			ControlPlanes: 1,
			Taints:        []string{"dedicated"},
		}
		cloud := controllers.UpCloud{
			ClusterName: "demo",
			Zone:        "fi-hel1",
			ClusterID:   pulumi.String(clusterID),
			Username:    pulumi.String("robot"),
			Password:    pulumi.String("unused"),
			APIHost:     pulumi.String("api.example.com"),
			APIPort:     6443,
		}
		if _, err := controllers.CloudController(target, cloud); err != nil {
			return err
		}
		networks := pulumi.ToStringArray([]string{"192.0.2.0/24"})
		if _, err := csrapprover.Install(target, []string{"main-1"}, networks); err != nil {
			return err
		}
		return controllers.Storage(target, cloud)
	})
	var documents []string
	for _, res := range planned.Resources {
		if strings.HasPrefix(res.Type, "kubernetes:") && !strings.HasSuffix(res.Type, ":Secret") {
			document, err := json.Marshal(res.Inputs)
			require.NoError(t, err)
			documents = append(documents, string(document))
		}
	}
	return "---\n" + strings.Join(documents, "\n---\n")
}

// systemPods waits until an app has exactly want pods, which all run, and of which none is named in gone.
func systemPods(t *testing.T, client kubernetes.Interface, app string, want int, gone ...string) []corev1.Pod {
	t.Helper()
	var pods []corev1.Pod
	harness.Eventually(t, "the pods of "+app, func(ctx context.Context) error {
		ofApp := metav1.ListOptions{LabelSelector: "app.kubernetes.io/name=" + app}
		list, err := client.CoreV1().Pods("kube-system").List(ctx, ofApp)
		if err != nil {
			return err
		}
		pods = list.Items
		for _, pod := range pods {
			if pod.Status.Phase != corev1.PodRunning || slices.Contains(gone, pod.Name) {
				return fmt.Errorf("%s is %s", pod.Name, pod.Status.Phase)
			}
		}
		if len(pods) != want {
			return fmt.Errorf("%d pods", len(pods))
		}
		return nil
	})
	return pods
}

// systemRights are the calls in each program's source, and some that it must not be able to make, in the notation
// of [assertRight].
var systemRights = map[string]struct{ needs, lacks []string }{
	"upcloud-cloud-controller": {
		needs: []string{
			"get,list,watch,update,patch,delete nodes",
			"patch nodes/status",
			"list,watch,patch services",
			"patch services/status",
			"create,patch events",
			"create leases.coordination.k8s.io kube-system",
			"get,update leases.coordination.k8s.io kube-system cloud-controller-manager",
		},
		lacks: []string{
			"get,list secrets kube-system",
			"create serviceaccounts/token kube-system",
			"update leases.coordination.k8s.io kube-system kube-scheduler",
		},
	},
	"upcloud-csi-controller": {
		needs: []string{
			"get,list,watch,create,patch,delete persistentvolumes",
			"get,list,watch,update persistentvolumeclaims",
			"patch persistentvolumeclaims/status",
			"get,list,watch nodes",
			"list,watch pods",
			"create,patch events",
			"get,list,watch storageclasses.storage.k8s.io",
			"get,list,watch csinodes.storage.k8s.io",
			"get,list,watch,patch volumeattachments.storage.k8s.io",
			"patch volumeattachments.storage.k8s.io/status",
			"create leases.coordination.k8s.io kube-system",
			"get,update leases.coordination.k8s.io kube-system storage-csi-upcloud-com",
			"get,update leases.coordination.k8s.io kube-system external-attacher-leader-storage-csi-upcloud-com",
			"get,update leases.coordination.k8s.io kube-system external-resizer-storage-csi-upcloud-com",
		},
		lacks: []string{
			"get,list secrets kube-system",
			"patch nodes",
			"update leases.coordination.k8s.io kube-system kube-scheduler",
		},
	},
	"kubelet-csr-approver": {
		needs: []string{
			"list,watch certificatesigningrequests.certificates.k8s.io",
			"update certificatesigningrequests.certificates.k8s.io/approval",
			"approve signers.certificates.k8s.io * kubernetes.io/kubelet-serving",
		},
		lacks: []string{
			"approve signers.certificates.k8s.io * kubernetes.io/kube-apiserver-client",
			"create certificatesigningrequests.certificates.k8s.io",
		},
	},
}

// assertRight asks the API server whether a user has a right. That is written as
// "verbs resource[.group][/subresource] [namespace [name]]", where the namespace * stands for none.
func assertRight(t *testing.T, client kubernetes.Interface, user, right string, want bool) {
	t.Helper()
	fields := append(strings.Fields(right), "", "")
	kind, subresource, _ := strings.Cut(fields[1], "/")
	resource, group, _ := strings.Cut(kind, ".")
	reviews := client.AuthorizationV1().SubjectAccessReviews()
	for verb := range strings.SplitSeq(fields[0], ",") {
		review, err := reviews.Create(t.Context(), &authorizationv1.SubjectAccessReview{
			Spec: authorizationv1.SubjectAccessReviewSpec{
				User: user,
				ResourceAttributes: &authorizationv1.ResourceAttributes{
					Verb:        verb,
					Group:       group,
					Resource:    resource,
					Subresource: subresource,
					Namespace:   strings.Trim(fields[2], "*"),
					Name:        fields[3],
				},
			},
		}, metav1.CreateOptions{})
		require.NoError(t, err)
		assert.Equal(t, want, review.Status.Allowed, "%s: %s of %q", user, verb, right)
	}
}

func TestSystemObjectsOnARealAPIServer(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "sandbox", bareSandboxWith("pools: {main: {role: control-plane}, apps: {count: 1}}"))
	p.Run("up")
	cluster := p.Objects()
	client := p.Client()
	taint := func(node string, keys ...string) {
		var taints []string
		for _, key := range keys {
			taints = append(taints, fmt.Sprintf(`{"key": %q, "effect": "NoSchedule"}`, key))
		}
		patch := `{"spec": {"taints": [` + strings.Join(taints, ",") + `]}}`
		_, err := cluster.Nodes().Patch(t.Context(), node, types.MergePatchType, []byte(patch), metav1.PatchOptions{})
		require.NoError(t, err)
	}
	const (
		controlPlane = "node-role.kubernetes.io/control-plane"
		cloud        = "upcloud-cloud-controller"
	)
	taint("main-1", controlPlane, "dedicated",
		"node.cloudprovider.kubernetes.io/uninitialized", "node.cilium.io/agent-not-ready")
	taint("apps-1", "unforeseen")
	cluster.ApplyYAML(systemObjects(t, "first"))

	first := systemPods(t, client, cloud, 1)[0]
	assert.EqualValues(t, 10258, first.Spec.Containers[0].Ports[0].HostPort, "the scheduler must know of the port")
	cluster.ApplyYAML(systemObjects(t, "second"))
	// The new pod starts even though the old one held its port on the only control plane.
	systemPods(t, client, cloud, 1, first.Name)
	systemPods(t, client, "upcloud-csi-node", 2)

	taint("main-1", controlPlane, "dedicated")
	taint("apps-1")
	cluster.ApplyYAML(`---
apiVersion: v1
kind: Namespace
metadata: {name: strict, labels: {pod-security.kubernetes.io/enforce: restricted}}`)
	for _, app := range []string{"kubelet-csr-approver", "upcloud-csi-controller"} {
		pod := systemPods(t, client, app, 1)[0]
		assert.Equal(t, "main-1", pod.Spec.NodeName, app)
		cluster.ApplyYAML(`{apiVersion: v1, kind: ServiceAccount, metadata: {name: ` + app + `, namespace: strict}}`)
		harness.Eventually(t, app+" to pass as restricted", func(ctx context.Context) error {
			same := &corev1.Pod{ObjectMeta: metav1.ObjectMeta{Name: app}, Spec: pod.Spec}
			_, err := cluster.Pods("strict").Create(ctx, same, metav1.CreateOptions{DryRun: []string{metav1.DryRunAll}})
			return err
		})
	}

	for account, rights := range systemRights {
		assert.Equal(t, account, systemPods(t, client, account, 1)[0].Spec.ServiceAccountName)
		user := "system:serviceaccount:kube-system:" + account
		for _, right := range rights.needs {
			assertRight(t, client, user, right, true)
		}
		for _, right := range rights.lacks {
			assertRight(t, client, user, right, false)
		}
	}
}
