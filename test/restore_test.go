package test

import (
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"

	"filippo.io/age"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/types"

	"github.com/slipway-platform/slipway/internal/kube"
	"github.com/slipway-platform/slipway/test/harness"
	"github.com/slipway-platform/slipway/test/standin/hosts"
)

func TestAnInterruptedUpStillStoresTheState(t *testing.T) {
	p := newHostsProject(t)
	var exports atomic.Int32
	store := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPut && strings.Contains(r.URL.Path, "/state/") {
			exports.Add(1)
		}
		fmt.Fprint(w, "<ListBucketResult/>")
	}))
	defer store.Close()
	key, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	p.set(hostsStack{nodes: []string{"c1", "w1"}})
	stackFile, err := os.ReadFile(filepath.Join(p.Dir, "Pulumi.prod.yaml"))
	require.NoError(t, err)
	p.WriteFile("Pulumi.prod.yaml", fmt.Sprintf(
		"%s  slipway:backup: {recipients: [%s], s3: {endpoint: %q, bucket: backups, accessKey: key, secretKey: %s}}\n",
		stackFile, key.Recipient(), store.URL, harness.Secret("planted-secret")))

	var out strings.Builder
	up := exec.CommandContext(t.Context(), p.Binary, "up", "--yes", "--stack", p.Stack)
	up.Dir = p.Dir
	up.Env = append(os.Environ(), p.Env...)
	up.Stdout = &out
	up.Stderr = &out
	require.NoError(t, up.Start())
	p.Inject(func(_, step string) hosts.Fault {
		if step == "join" {
			assert.NoError(t, up.Process.Signal(os.Interrupt))
		}
		return hosts.None
	})
	require.Error(t, up.Wait())
	assert.EqualValues(t, 1, exports.Load(), out.String())
}

func TestARestoreOfALocalStackLeavesOtherBackendsAlone(t *testing.T) {
	t.Parallel()
	p := harness.NewProject(t, "sandbox", harness.BareSandbox)
	other := t.TempDir()
	p.Env = append(p.Env, "PULUMI_BACKEND_URL=file://"+other)
	key, err := age.GenerateX25519Identity()
	require.NoError(t, err)
	assert.Contains(t, p.Fail("restore", "--key", p.WriteFile("backup.key", key.String())), "this stack has no backups")
	assert.NoDirExists(t, filepath.Join(other, ".pulumi"))
}

const csiDriver = "disks.example.com"

// attachmentOf names a VolumeAttachment as the controller manager does.
func attachmentOf(disk, node string) string {
	return fmt.Sprintf("csi-%x", sha256.Sum256([]byte(disk+csiDriver+node)))
}

// addAttachedDisk gives a pod on a node a volume, and answers the controller manager as an attacher would.
func (b bare) addAttachedDisk(t *testing.T, disk, node string) {
	b.ApplyYAML(fmt.Sprintf(`---
apiVersion: v1
kind: PersistentVolume
metadata: {name: %[1]s}
spec: {capacity: {storage: 1Gi}, accessModes: [ReadWriteOnce], csi: {driver: %[2]s, volumeHandle: %[1]s}}
---
apiVersion: v1
kind: PersistentVolumeClaim
metadata: {name: %[1]s, namespace: default}
spec: {volumeName: %[1]s, storageClassName: "", accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}`,
		disk, csiDriver))
	claim := corev1.VolumeSource{PersistentVolumeClaim: &corev1.PersistentVolumeClaimVolumeSource{ClaimName: disk}}
	b.addPod(t, disk, node, corev1.Volume{Name: "data", VolumeSource: claim})
	b.attach(t, disk, node)
}

// attach grants the request for a disk on a node, and waits until the controller manager has heard of it.
func (b bare) attach(t *testing.T, disk, node string) {
	attachments := b.project.Client().StorageV1().VolumeAttachments()
	harness.Eventually(t, disk+" to be attached", func(ctx context.Context) error {
		attached := []byte(`{"status": {"attached": true}}`)
		name := attachmentOf(disk, node)
		_, err := attachments.Patch(ctx, name, types.MergePatchType, attached, metav1.PatchOptions{}, "status")
		if err != nil {
			return err
		}
		live, err := b.Nodes().Get(ctx, node, metav1.GetOptions{})
		if err == nil && !strings.Contains(fmt.Sprint(live.Status.VolumesAttached), disk) {
			return fmt.Errorf("the node has %v", live.Status.VolumesAttached)
		}
		return err
	})
}

// The controller manager is real. The test plays the driver's attacher and the kubelet.
func TestAVolumeThatMovedSinceTheBackupComesBackToItsPod(t *testing.T) {
	b := newBare(t)
	b.addNodes(t, "then1", "now1")
	b.addAttachedDisk(t, "moved", "then1")
	b.addAttachedDisk(t, "stayed", "then1")
	attachments := b.project.Client().StorageV1().VolumeAttachments()

	disks := kube.Disks{
		Driver: csiDriver,
		Nodes:  map[string]string{"moved": "now1", "stayed": "then1", "newer": "now1"},
	}
	for range 2 {
		unknown, err := b.CorrectAttachments(t.Context(), disks)
		require.NoError(t, err)
		assert.Equal(t, []string{"newer"}, unknown)
	}
	b.signal(t, "kube-controller-manager", syscall.SIGKILL)
	b.project.Run("up")

	// The controller manager asks for the disk at once where its pod is. A driver refuses while another node has the
	// disk. Without that answer, the controller manager would leave the disk alone for two minutes.
	harness.Eventually(t, "the disk to be asked for where its pod is", func(ctx context.Context) error {
		refused := []byte(`{"status": {"attachError": {"message": "the disk is attached to another server"}}}`)
		name := attachmentOf("moved", "then1")
		requested, err := attachments.Patch(ctx, name, types.MergePatchType, refused, metav1.PatchOptions{}, "status")
		if err == nil && requested.Status.Attached {
			return fmt.Errorf("%s is the record from the backup", name)
		}
		return err
	})

	// The controller manager takes every disk for mounted until its node reports, as a kubelet does all the time.
	report := []byte(`{"metadata": {"annotations": {"reported": "true"}}}`)
	_, err := b.Nodes().Patch(t.Context(), "now1", types.MergePatchType, report, metav1.PatchOptions{})
	require.NoError(t, err)

	// Once a later pod has its volume, the controller manager has had its chance to detach the disk too early.
	b.addAttachedDisk(t, "later", "then1")
	holder, err := attachments.Get(t.Context(), attachmentOf("moved", "now1"), metav1.GetOptions{})
	require.NoError(t, err)
	require.Nil(t, holder.DeletionTimestamp, "a disk that may be mounted is not detached")

	unmounted := []byte(`{"status": {"volumesInUse": null}}`)
	_, err = b.Nodes().Patch(t.Context(), "now1", types.MergePatchType, unmounted, metav1.PatchOptions{}, "status")
	require.NoError(t, err)
	harness.Eventually(t, "the disk to be detached from the node that has it", func(ctx context.Context) error {
		holder, err = attachments.Get(ctx, holder.Name, metav1.GetOptions{})
		if err == nil && holder.DeletionTimestamp == nil {
			return fmt.Errorf("%s is still wanted", holder.Name)
		}
		return err
	})
	detached := []byte(`{"metadata": {"finalizers": null}}`)
	_, err = attachments.Patch(t.Context(), holder.Name, types.MergePatchType, detached, metav1.PatchOptions{})
	require.NoError(t, err)
	b.attach(t, "moved", "then1")
	stayed, err := attachments.Get(t.Context(), attachmentOf("stayed", "then1"), metav1.GetOptions{})
	require.NoError(t, err)
	assert.True(t, stayed.Status.Attached && stayed.DeletionTimestamp == nil, "a disk that has not moved is left alone")
}
