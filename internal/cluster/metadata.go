package cluster

import (
	"bytes"

	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/runtime"
	"k8s.io/apimachinery/pkg/runtime/serializer/protobuf"
)

// The Accept headers that ask for metadata alone.
const (
	asMetadata     = "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"
	asMetadataList = "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json"
	// Protobuf is quicker at both ends. An error is no metadata, so it still comes as JSON.
	asBinaryMetadataList = runtime.ContentTypeProtobuf + ";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1," +
		asMetadataList
)

// accept returns the header if metadata is all that T holds, and otherwise "".
func accept[T any](header string) string {
	if _, metadataOnly := any(new(T)).(*metav1.PartialObjectMetadata); metadataOnly {
		return header
	}
	return ""
}

func isProtobuf(body []byte) bool { return bytes.HasPrefix(body, []byte("k8s\x00")) }

// decodeProtobuf reads the answer to asBinaryMetadataList.
func decodeProtobuf(body []byte, into *page[metav1.PartialObjectMetadata]) error {
	var list metav1.PartialObjectMetadataList
	// With no type registered, the serializer decodes into the one that it is given.
	scheme := runtime.NewScheme()
	_, _, err := protobuf.NewSerializer(scheme, scheme).Decode(body, nil, &list)
	into.Metadata, into.Items = list.ListMeta, list.Items
	return err
}
