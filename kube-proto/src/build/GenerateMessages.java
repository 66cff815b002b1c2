import com.google.protobuf.DescriptorProtos.DescriptorProto;
import com.google.protobuf.DescriptorProtos.Edition;
import com.google.protobuf.DescriptorProtos.FeatureSet;
import com.google.protobuf.DescriptorProtos.FieldDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.DescriptorProtos.FileOptions;
import com.google.protobuf.Descriptors.FileDescriptor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;

/**
 * Generates the Kubernetes message classes with a current protoc, from the descriptors inside
 * client-java-proto. That library's own classes predate protobuf 22 and can be made to parse in
 * quadratic time (GHSA-h4h5-3hr4-j3g2), so they never reach the runtime classpath.
 *
 * <p>The classes mirror Go's types: a scalar has a {@code has…} method only where Go has a pointer,
 * and fields newer than the field table's Kubernetes version are left out.
 */
final class GenerateMessages {
  private static final List<String> SOURCES =
      List.of(
          "V1",
          "V1Admissionregistration",
          "V1Apps",
          "V1Authentication",
          "V1Authorization",
          "V1Autoscaling",
          "V1Batch",
          "V1Certificates",
          "V1Coordination",
          "V1Discovery",
          "V1Events",
          "V1Flowcontrol",
          "V1Networking",
          "V1Node",
          "V1Policy",
          "V1Rbac",
          "V1Resource",
          "V1Scheduling",
          "V1Storage",
          "V2Autoscaling");

  /** Types with their own JSON form, which the field table does not list. */
  private static final Set<String> UNLISTED =
      Set.of("Time", "MicroTime", "Duration", "ExtraValue", "Verbs", "WatchEvent", "FieldsV1");

  private static final String META = "k8s.io.apimachinery.pkg.apis.meta.v1";

  /** Message name, then field number, then whether Go holds the field by pointer. */
  private final Map<String, Map<Integer, Boolean>> pointers = new HashMap<>();

  private final Map<String, FileDescriptorProto> files = new LinkedHashMap<>();

  private GenerateMessages(Path fieldTable) throws IOException {
    for (String line : Files.readAllLines(fieldTable).stream().skip(1).toList()) {
      String[] cells = line.split("\t", -1);
      pointers
          .computeIfAbsent(cells[0], message -> new HashMap<>())
          .put(Integer.valueOf(cells[1]), !cells[3].isEmpty());
    }
  }

  public static void main(String[] args) throws Exception {
    GenerateMessages generator = new GenerateMessages(Path.of(args[0]));
    for (String source : SOURCES) {
      Class<?> outer = Class.forName("io.kubernetes.client.proto." + source);
      generator.add((FileDescriptor) outer.getMethod("getDescriptor").invoke(null));
    }
    generator.runProtoc(Path.of(args[1]), Path.of(args[2]));
  }

  private void add(FileDescriptor file) {
    if (files.containsKey(file.getName())) {
      return;
    }
    file.getDependencies().forEach(this::add);
    String group = file.getPackage();
    FileDescriptorProto.Builder out =
        file.toProto().toBuilder()
            .setSyntax("editions")
            .setEdition(Edition.EDITION_2023)
            .setOptions(options(group))
            .clearMessageType();
    boolean listed = pointers.keySet().stream().anyMatch(name -> name.startsWith(group + "."));
    boolean tabled = listed && !group.endsWith(".runtime");
    for (DescriptorProto message : file.toProto().getMessageTypeList()) {
      Map<Integer, Boolean> fields = pointers.get(group + "." + message.getName());
      if (fields != null) {
        out.addMessageType(asInGo(message, fields));
      } else if (!tabled || UNLISTED.contains(message.getName()) || message.getFieldCount() == 0) {
        out.addMessageType(message);
      }
    }
    if (group.equals(META)) {
      out.addMessageType(unstructured());
    }
    files.put(file.getName(), out.build());
  }

  private static FileOptions options(String protoPackage) {
    String suffix =
        protoPackage
            .replace("k8s.io.apimachinery.pkg.api.resource", "quantity")
            .replaceFirst("k8s\\.io\\.(api\\.|apimachinery\\.pkg\\.(apis\\.|util\\.)?)", "");
    return FileOptions.newBuilder()
        .setJavaPackage("io.hollowmark.k8s." + suffix)
        .setJavaMultipleFiles(true)
        .setJavaOuterClassname("Descriptors")
        .setFeatures(
            FeatureSet.newBuilder()
                .setFieldPresence(FeatureSet.FieldPresence.IMPLICIT)
                .setRepeatedFieldEncoding(FeatureSet.RepeatedFieldEncoding.EXPANDED)
                .setUtf8Validation(FeatureSet.Utf8Validation.NONE))
        .build();
  }

  private static DescriptorProto asInGo(DescriptorProto message, Map<Integer, Boolean> fields) {
    DescriptorProto.Builder out = message.toBuilder().clearField().clearNestedType();
    for (FieldDescriptorProto field : message.getFieldList()) {
      Boolean pointer = fields.get(field.getNumber());
      if (pointer == null) {
        continue;
      }
      FieldDescriptorProto.Builder kept = field.toBuilder();
      if (pointer && field.getType() != FieldDescriptorProto.Type.TYPE_MESSAGE) {
        kept.getOptionsBuilder()
            .getFeaturesBuilder()
            .setFieldPresence(FeatureSet.FieldPresence.EXPLICIT);
      }
      out.addField(kept);
      message.getNestedTypeList().stream()
          .filter(entry -> field.getTypeName().endsWith(message.getName() + "." + entry.getName()))
          .forEach(out::addNestedType);
    }
    return out.build();
  }

  /** An object of a kind without a message class: its metadata, and its other fields as JSON. */
  private static DescriptorProto unstructured() {
    return DescriptorProto.newBuilder()
        .setName("Unstructured")
        .addField(
            field("metadata", 1, FieldDescriptorProto.Type.TYPE_MESSAGE)
                .setTypeName("." + META + ".ObjectMeta"))
        .addField(field("json", 2, FieldDescriptorProto.Type.TYPE_BYTES))
        .build();
  }

  private static FieldDescriptorProto.Builder field(
      String name, int number, FieldDescriptorProto.Type type) {
    return FieldDescriptorProto.newBuilder()
        .setName(name)
        .setNumber(number)
        .setType(type)
        .setLabel(FieldDescriptorProto.Label.LABEL_OPTIONAL);
  }

  /** Leaves current output untouched, so that the compiler can skip this large module. */
  private void runProtoc(Path protoc, Path output) throws IOException, InterruptedException {
    byte[] wanted = FileDescriptorSet.newBuilder().addAllFile(files.values()).build().toByteArray();
    Path done = Path.of(protoc + ".done");
    if (Files.exists(done)
        && Files.exists(output)
        && Arrays.equals(Files.readAllBytes(done), wanted)) {
      return;
    }
    Path input = Files.write(Path.of(protoc + ".input"), wanted);
    Files.createDirectories(output);
    protoc.toFile().setExecutable(true);
    List<String> command =
        new ArrayList<>(
            List.of(protoc.toString(), "--descriptor_set_in=" + input, "--java_out=" + output));
    command.addAll(files.keySet());
    if (new ProcessBuilder(command).inheritIO().start().waitFor() != 0) {
      throw new IOException("protoc failed");
    }
    Files.write(done, wanted);
  }
}
