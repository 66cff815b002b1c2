import com.google.protobuf.DescriptorProtos.FileDescriptorProto;
import com.google.protobuf.DescriptorProtos.FileDescriptorSet;
import com.google.protobuf.Descriptors.Descriptor;
import com.google.protobuf.Descriptors.FieldDescriptor;
import com.google.protobuf.Descriptors.FileDescriptor;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import java.util.function.Function;
import java.util.function.Predicate;
import java.util.regex.Pattern;
import java.util.stream.Collectors;

/**
 * Gives the generated messages and their builders direct versions of {@code getField} and its
 * siblings. JSON, patches and comparisons go through these for every field, and protobuf's own use
 * Java's reflection, which is slow both to set up and to call. Maps are left to protobuf.
 */
final class GenerateAccessors {

  private static final Pattern WORD_START = Pattern.compile("(?:^|_|(?<=\\d))([a-z])");

  private GenerateAccessors() {}

  /** Takes the descriptor set that protoc was given, and the folder that it wrote. */
  public static void main(String[] args) throws Exception {
    Map<String, FileDescriptor> files = new HashMap<>();
    for (FileDescriptorProto proto :
        FileDescriptorSet.parseFrom(Files.readAllBytes(Path.of(args[0]))).getFileList()) {
      FileDescriptor file =
          FileDescriptor.buildFrom(
              proto,
              proto.getDependencyList().stream().map(files::get).toArray(FileDescriptor[]::new));
      files.put(file.getName(), file);
      for (Descriptor type : file.getMessageTypes()) {
        extend(type, Path.of(args[1], className(type).replace('.', '/') + ".java"));
      }
    }
  }

  /** Leaves a current file untouched, so that the compiler can skip this large module. */
  private static void extend(Descriptor type, Path source) throws IOException {
    String before = Files.readString(source);
    String after =
        insert(
            insert(before, "builder_scope", type, writers(type)),
            "class_scope",
            type,
            readers(type));
    if (!after.equals(before)) {
      Files.writeString(source, after);
    }
  }

  /** Puts the code in front of one of protoc's insertion points, in place of any earlier. */
  private static String insert(String source, String scope, Descriptor type, String code) {
    String start = "// Direct accessors in " + scope + "\n";
    int end =
        source.indexOf("// @@protoc_insertion_point(" + scope + ":" + type.getFullName() + ")");
    return source.substring(0, source.contains(start) ? source.indexOf(start) : end)
        + start
        + code
        + source.substring(end);
  }

  private static String readers(Descriptor type) {
    return method(
            type,
            "java.lang.Object getField",
            "",
            field -> true,
            field ->
                field.isMapField()
                    ? "get%sCount() == 0 ? java.util.List.of() : super.getField(field)"
                    : field.isRepeated() ? "get%sList()" : "get%s()")
        + method(type, "boolean hasField", "", FieldDescriptor::hasPresence, field -> "has%s()")
        + method(
            type,
            "int getRepeatedFieldCount",
            "",
            FieldDescriptor::isRepeated,
            field -> "get%sCount()");
  }

  private static String writers(Descriptor type) {
    return method(type, "Builder clearField", "", field -> true, field -> "clear%s()")
        + method(
            type,
            "Builder setField",
            "value",
            field -> !field.isRepeated(),
            field -> "set%s((" + javaType(field) + ") value)")
        + method(
            type,
            "Builder addRepeatedField",
            "value",
            field -> field.isRepeated() && !field.isMapField(),
            field -> "add%s((" + javaType(field) + ") value)")
        + method(
            type,
            "com.google.protobuf.Message.Builder newBuilderForField",
            "",
            field -> field.getJavaType() == FieldDescriptor.JavaType.MESSAGE && !field.isMapField(),
            field -> javaType(field) + ".newBuilder()");
  }

  /**
   * A method that answers for the chosen fields, and leaves the others to protobuf.
   *
   * @param second the name of its second parameter, if it has one
   * @param answer an expression, with {@code %s} for the field's name as its getter has it
   */
  private static String method(
      Descriptor type,
      String signature,
      String second,
      Predicate<FieldDescriptor> chosen,
      Function<FieldDescriptor, String> answer) {
    String cases =
        type.getFields().stream()
            .filter(chosen)
            .map(
                field ->
                    "case %d: return %s;\n"
                        .formatted(
                            field.getNumber(), answer.apply(field).formatted(capitalized(field))))
            .collect(Collectors.joining());
    return cases.isEmpty()
        ? ""
        : """
        @java.lang.Override
        public %s(com.google.protobuf.Descriptors.FieldDescriptor field%s) {
          switch (field.getContainingType() == getDescriptor() ? field.getNumber() : 0) {
        %s  default: return super.%s(field%s);
          }
        }
        """
            .formatted(
                signature,
                second.isEmpty() ? "" : ", java.lang.Object " + second,
                cases,
                signature.substring(signature.indexOf(' ') + 1),
                second.isEmpty() ? "" : ", " + second);
  }

  private static String capitalized(FieldDescriptor field) {
    return WORD_START
        .matcher(field.getName())
        .replaceAll(letter -> String.valueOf(Character.toUpperCase(letter.group(1).charAt(0))));
  }

  private static String javaType(FieldDescriptor field) {
    return switch (field.getJavaType()) {
      case MESSAGE -> className(field.getMessageType());
      case BYTE_STRING -> "com.google.protobuf.ByteString";
      case STRING -> "java.lang.String";
      case BOOLEAN -> "boolean";
      case INT -> "int";
      case LONG -> "long";
      default -> throw new IllegalArgumentException("no accessor for " + field);
    };
  }

  private static String className(Descriptor type) {
    return type.getFile().getOptions().getJavaPackage() + "." + type.getName();
  }
}
