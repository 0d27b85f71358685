package workload

import (
	"crypto/sha256"
	"fmt"
	"strconv"
	"time"
)

// Timeout is the annotation that bounds Pulumi's wait for an object.
func Timeout(limit time.Duration) map[string]string {
	return map[string]string{"pulumi.com/timeoutSeconds": strconv.Itoa(int(limit.Seconds()))}
}

// NoWait is the annotation for a Service whose pods are waited for through their Deployment.
func NoWait() map[string]string { return map[string]string{"pulumi.com/skipAwait": "true"} }

// Checksum is the value of a pod annotation that rolls the pods when text changes.
func Checksum(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
