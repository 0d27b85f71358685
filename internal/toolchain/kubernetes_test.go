package toolchain

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestEachBuiltKubernetesIsThatOfItsModule(t *testing.T) {
	for _, version := range BuiltKubernetes {
		data, err := os.ReadFile("../../tools/kubernetes-" + minorOf(version) + "/go.mod")
		require.NoError(t, err)
		assert.Regexp(t, `k8s.io/kubernetes v`+regexp.QuoteMeta(version)+`\s`, string(data))
		replacements := regexp.MustCompile(`=> \S+ (\S+)`).FindAllStringSubmatch(string(data), -1)
		require.NotEmpty(t, replacements)
		for _, replacement := range replacements {
			assert.Equal(t, "v0"+strings.TrimPrefix(version, "1"), replacement[1], replacement[0])
		}
	}
}
