package harness

import (
	"github.com/stretchr/testify/require"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

// Corefile returns the configuration of the cluster's CoreDNS.
func (o Objects) Corefile() string {
	o.t.Helper()
	configMap, err := o.ConfigMaps("kube-system").Get(o.t.Context(), "coredns", metav1.GetOptions{})
	require.NoError(o.t, err)
	return configMap.Data["Corefile"]
}
