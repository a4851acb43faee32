<launch>
  <arg name="image" default="image" description="The camera's Image or CompressedImage topic"/>
  <arg name="namespace" default="/" description="The namespace of the node and its topics"/>
  <arg name="parameters" default="$(dirname)/parameters.yaml" description="A parameter file"/>
  <executable name="ballhawk" output="screen"
    cmd="ballhawk ros --ros-args --params-file $(var parameters) -r image:=$(var image) -r __ns:=$(var namespace)"/>
</launch>
