package cloud

import "github.com/pulumi/pulumi/sdk/v3/go/pulumi"

// BucketCreator is a [Cloud] that supports backup.createBucket.
type BucketCreator interface {
	// CreateBucket registers an S3-compatible bucket and a key that is limited to it. They should be retained when the
	// stack is destroyed, because that is when backups are needed.
	CreateBucket(ctx *pulumi.Context, cluster Cluster, args BucketArgs) (*Bucket, error)
}

// BucketArgs is what the cluster asks of its bucket.
type BucketArgs struct {
	// Region is backup.region.
	Region string
	// CACertificate is the cluster's, and is new each time the stack is built. A name that is derived from it does not
	// collide with the bucket that an earlier cluster left.
	CACertificate pulumi.StringOutput
}

// Bucket is where control planes store their snapshots. Every field is required.
type Bucket struct {
	// Name is the bucket's name in its store.
	Name string
	// Endpoint is the store's URL, without the bucket.
	Endpoint pulumi.StringInput
	// AccessKey and SecretKey may list, read, write and delete in the bucket.
	AccessKey, SecretKey pulumi.StringInput
}

// ManagedClusterCreator is a [Cloud] that runs Kubernetes itself. The cluster calls it, in place of the methods of
// Cloud, for a provider that names a managed service.
//
// A managed service that has no provider of its own needs no Cloud: set cluster.provider to "existing", and pass its
// kubeconfig as cluster.Args.Kubeconfig.
type ManagedClusterCreator interface {
	// CreateManagedCluster registers the cluster and its node groups.
	CreateManagedCluster(ctx *pulumi.Context, cluster Cluster) (*ManagedCluster, error)
}

// ManagedCluster is a cluster that the cloud runs.
type ManagedCluster struct {
	// Kubeconfig gives an administrator's access. It must be secret.
	Kubeconfig pulumi.StringOutput
	// Endpoint is the URL of the API server.
	Endpoint pulumi.StringOutput
	// UID changes only when the cluster is replaced.
	UID pulumi.StringOutput
	// NodeGroups is what add-ons wait for.
	NodeGroups []pulumi.Resource
	// BalancerAnnotations, if set, returns what a LoadBalancer Service with these TCP ports, by name, needs.
	BalancerAnnotations func(ports map[string]int) (map[string]string, error)
}
