package config

import (
	"cmp"
	"errors"
	"net/url"
	"regexp"
	"strings"
	"time"

	"filippo.io/age"
)

// Backup configures snapshots of etcd, which the control planes take by themselves.
type Backup struct {
	// Turns it on or off. By default it is on once any other key is set.
	Enabled *bool `json:"enabled"`
	// The age public keys that backups are encrypted to. Keep at least one of their private keys outside the cluster and
	// the Pulumi state.
	Recipients []string `json:"recipients" format:"ageRecipient"`
	// The bucket that holds the backups. Set this or createBucket.
	S3 *S3 `json:"s3"`
	// Creates a bucket, and an access key that is limited to it. It needs the upcloud provider, or a cloud that can create
	// buckets. Destroying the stack keeps both, so the bucket is still billed.
	CreateBucket bool `json:"createBucket"`
	// The region of the bucket. By default europe-1 with createBucket, and us-east-1 otherwise.
	Region string `json:"region" format:"name"`
	// The folder in the bucket. By default the stack's name.
	Prefix string `json:"prefix" format:"bucket"`
	// How often to take a backup. At least 10m.
	Every time.Duration `json:"every" default:"6h"`
	// How many backups to keep.
	Keep int `json:"keep" default:"28" min:"1" max:"1000"`
}

// S3 is a bucket of an S3-compatible store.
type S3 struct {
	// The store's URL, without the bucket.
	Endpoint string `json:"endpoint" format:"storeURL" required:"a URL such as https://s3.example.com"`
	// The bucket, which must exist.
	Bucket string `json:"bucket" format:"bucket" required:"a bucket's name"`
	// The ID of an access key that may list, read, write and delete objects in the bucket. Writing also needs
	// PutObjectAcl.
	AccessKey string `json:"accessKey" format:"word" required:"an access key's ID"`
	// That key's secret.
	SecretKey Secret `json:"secretKey" format:"trimmed" required:"the access key's secret, as a secret"`
}

// On tells whether resolved settings are enabled.
func (b Backup) On() bool { return isOn(b.Enabled) }

func (b *Backup) defaults() {
	if b.Enabled == nil {
		hasDestination := b.S3 != nil || b.CreateBucket || b.Region != "" || b.Prefix != ""
		hasSchedule := b.Every != 0 || b.Keep != 0
		b.Enabled = new(hasDestination || hasSchedule || len(b.Recipients) > 0)
	}
	if b.CreateBucket {
		b.Region = cmp.Or(b.Region, "europe-1")
	}
	b.Region = cmp.Or(b.Region, "us-east-1")
}

func (b *Backup) check(r report) {
	if !b.On() {
		return
	}
	if strings.Join(b.Recipients, "") == "" {
		r.at("recipients").addf("is required; set it to the public key that `age-keygen -o backup.key` prints")
	}
	if hasS3 := b.S3 != nil; hasS3 == b.CreateBucket {
		r.at("s3").addf("or createBucket must be set, and only one of them")
	}
	if b.Every < 10*time.Minute {
		r.at("every").addf("%s is too often; use 10m or more", b.Every)
	}
}

func ageRecipient(text string) (string, error) {
	const fix = "use the public key that `age-keygen -o backup.key` prints"
	_, err := age.ParseX25519Recipient(text)
	switch {
	case err == nil:
		return text, nil
	case strings.HasPrefix(text, "age1pq1"):
		return "", errors.New("is a post-quantum key, and backups take only classic X25519 keys; " + fix + ", without -pq")
	case agePluginPattern.MatchString(text):
		return "", errors.New("needs an age plugin, and backups take only classic X25519 keys; " + fix)
	case strings.HasPrefix(text, "ssh-"):
		return "", errors.New("is an SSH key, and backups take only age's own X25519 keys; " + fix)
	case strings.Contains(text, "AGE-SECRET-KEY-"):
		return "", errors.New("is a private key; replace it if it was committed, and " + fix)
	case strings.HasPrefix(text, "age1"):
		return "", errors.New("is not an age public key, as a character is missing or wrong; copy it again")
	default:
		return "", errors.New("is not an age public key; paste the one that starts with age1")
	}
}

var (
	bucketPattern        = regexp.MustCompile(`^[A-Za-z0-9][A-Za-z0-9._-]{0,62}$`)
	agePluginPattern     = regexp.MustCompile(`^age1[a-z0-9-]{2,20}1[a-z0-9]{30,}$`)
	upCloudRegionPattern = regexp.MustCompile(`^[a-z]+-\d+$`)
)

func bucket(text string) (string, error) {
	if !bucketPattern.MatchString(text) {
		return "", errors.New("is not a plain name; use letters, digits, '.', '_' and '-', without slashes")
	}
	return text, nil
}

func storeURL(text string) (string, error) {
	if !strings.Contains(text, "://") {
		text = "https://" + text
	}
	clean, err := mirrorURL(text)
	store, _ := url.Parse(clean)
	if err != nil || store.Path != "" {
		return "", errors.New(
			"is not a store's URL; write one such as https://s3.example.com, without bucket or credentials")
	}
	return clean, nil
}
